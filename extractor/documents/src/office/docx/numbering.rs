//! The numbers of list items and headings. Word does not save them, and people cite them.

use std::collections::HashMap;

use xerj_input::{Element, Package, Result, Xml};

const DEPTHS: usize = 9;

/// Lists past these limits get bullets.
const MAX_DEFINITIONS: usize = 20_000;
const MAX_PATTERN_BYTES: usize = 100;

#[derive(Default)]
pub(super) struct Numbering {
    /// Lists of one scheme count on from each other.
    schemes: HashMap<u32, Scheme>,
    lists: HashMap<u32, List>,
}

#[derive(Default)]
struct Scheme {
    levels: Levels,
    counts: [Option<u32>; DEPTHS],
}

#[derive(Default)]
struct List {
    scheme: u32,
    /// Where it differs from its scheme.
    levels: Levels,
    /// What the first item at each depth restarts at.
    restarts: [Option<u32>; DEPTHS],
}

type Levels = [Option<Level>; DEPTHS];

#[derive(Default)]
struct Level {
    start: u32,
    digits: Digits,
    /// Such as `%1.%2)`.
    pattern: String,
    /// It shows the outer numbers in decimal too.
    is_legal: bool,
    never_restarts: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Digits {
    #[default]
    Decimal,
    Padded,
    Letters {
        are_capital: bool,
    },
    Roman {
        are_capital: bool,
    },
    /// A bullet, or a way of counting that is not known here.
    Other,
}

impl Numbering {
    pub(super) fn read(package: &mut Package<'_>, part: &str) -> Result<Self> {
        let mut numbering = Self::default();
        let mut xml = package.xml(part)?;
        let root = xml.root()?;
        while numbering.schemes.len() + numbering.lists.len() < MAX_DEFINITIONS
            && let Some(element) = xml.child(&root)?
        {
            let list = List::read(&mut xml, &element)?;
            if let Some(id) = element.number("abstractNumId") {
                numbering.schemes.insert(id, Scheme { levels: list.levels, ..Scheme::default() });
            } else if let Some(id) = element.number("numId") {
                numbering.lists.insert(id, list);
            }
        }
        Ok(numbering)
    }

    /// Counts an item, and gives its number as it is shown. `None` for a bullet.
    pub(super) fn count(&mut self, list: u32, depth: usize) -> Option<String> {
        let List { scheme, levels: own_levels, restarts } = self.lists.get_mut(&list)?;
        let Scheme { levels, counts } = self.schemes.get_mut(scheme)?;
        let level_at = |depth: usize| own_levels.get(depth)?.as_ref().or(levels[depth].as_ref());
        let level = level_at(depth)?;
        let next = counts[depth].map_or(level.start, |count| count.saturating_add(1));
        counts[depth] = Some(restarts[depth].take().unwrap_or(next));
        for (other, count) in counts.iter_mut().enumerate() {
            let Some(level) = level_at(other) else { continue };
            if other < depth {
                count.get_or_insert(level.start);
            } else if other > depth && !level.never_restarts {
                *count = None;
            }
        }

        let mut pieces = level.pattern.split('%');
        let mut label = pieces.next()?.to_owned();
        for piece in pieces {
            let (digit, rest) = piece.split_at_checked(1)?;
            let shown_depth = digit.parse::<usize>().ok()?.checked_sub(1)?;
            let shown = level_at(shown_depth)?;
            let digits = if level.is_legal { Digits::Decimal } else { shown.digits };
            label.extend([&digits.spell(counts[shown_depth].unwrap_or(shown.start))?, rest]);
        }
        (level.digits != Digits::Other && !label.trim().is_empty()).then_some(label)
    }
}

impl List {
    fn read(xml: &mut Xml<'_>, definition: &Element) -> Result<Self> {
        let (mut list, mut depth) = (Self::default(), 0);
        while let Some(element) = xml.descendant(definition)? {
            depth = element.number::<usize>("ilvl").unwrap_or(depth).min(DEPTHS - 1);
            match element.name() {
                "abstractNumId" => list.scheme = element.number("val").unwrap_or(u32::MAX),
                "startOverride" => list.restarts[depth] = element.number("val"),
                "lvl" => list.levels[depth] = Some(Level::read(xml, &element)?),
                _ => {}
            }
        }
        Ok(list)
    }
}

impl Level {
    fn read(xml: &mut Xml<'_>, definition: &Element) -> Result<Self> {
        let mut level = Self::default();
        while let Some(element) = xml.descendant(definition)? {
            let value = element.attribute("val").unwrap_or_default();
            match element.name() {
                "start" => level.start = value.parse().unwrap_or(0),
                "numFmt" => level.digits = Digits::named(&value),
                "lvlText" if value.len() <= MAX_PATTERN_BYTES => level.pattern = value.into(),
                "isLgl" => level.is_legal = !matches!(&*value, "0" | "false" | "off"),
                "lvlRestart" => level.never_restarts = value == "0",
                _ => {}
            }
        }
        Ok(level)
    }
}

impl Digits {
    fn named(name: &str) -> Self {
        let are_capital = name.starts_with("upper");
        match name {
            "decimal" => Self::Decimal,
            "decimalZero" => Self::Padded,
            "lowerLetter" | "upperLetter" => Self::Letters { are_capital },
            "lowerRoman" | "upperRoman" => Self::Roman { are_capital },
            _ => Self::Other,
        }
    }

    fn spell(self, number: u32) -> Option<String> {
        let (text, are_capital) = match (self, number as usize) {
            (Self::Decimal, _) => (number.to_string(), false),
            (Self::Padded, _) => (format!("{number:02}"), false),
            // After z come aa and bb.
            (Self::Letters { are_capital }, number @ 1..=780) => {
                let letter = char::from(b'a' + ((number - 1) % 26) as u8);
                (letter.to_string().repeat(number.div_ceil(26)), are_capital)
            }
            (Self::Roman { are_capital }, number @ 1..4000) => (roman(number), are_capital),
            _ => return None,
        };
        Some(if are_capital { text.to_ascii_uppercase() } else { text })
    }
}

fn roman(mut number: usize) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut text = String::new();
    for (value, letters) in values.into_iter().zip("m cm d cd c xc l xl x ix v iv i".split(' ')) {
        text.push_str(&letters.repeat(number / value));
        number %= value;
    }
    text
}
