//! Computes the numbers of list items and headings. Word does not save them, but people cite them.

use std::collections::HashMap;

use xerj_input::{Element, Package, Result, Xml};

/// The number of nesting levels that a Word list can have.
const LEVEL_COUNT: usize = 9;

/// Lists that exceed these limits get bullets instead of numbers.
const MAX_DEFINITIONS: usize = 20_000;
const MAX_PATTERN_BYTES: usize = 100;

/// A document's list definitions, with the current count at each level.
#[derive(Default)]
pub(super) struct Numbering {
    /// The abstract definitions by ID. Lists that share a scheme continue each other's numbering.
    schemes: HashMap<u32, Scheme>,
    lists: HashMap<u32, List>,
}

/// An `abstractNum` element, which defines how each level is numbered.
#[derive(Default)]
struct Scheme {
    levels: Levels,
    counts: [Option<u32>; LEVEL_COUNT],
}

/// A `num` element, which paragraphs refer to. It selects a scheme and may override it.
#[derive(Default)]
struct List {
    scheme: u32,
    /// The levels at which the list overrides its scheme.
    levels: Levels,
    /// The number at which the next item of each level restarts.
    restarts: [Option<u32>; LEVEL_COUNT],
}

type Levels = [Option<Level>; LEVEL_COUNT];

#[derive(Default)]
struct Level {
    start: u32,
    number_format: NumberFormat,
    /// The label's template, such as `%1.%2)`, where `%n` is the count at level n.
    pattern: String,
    /// Whether the numbers of outer levels are shown in decimal too, as in legal documents.
    is_legal: bool,
    never_restarts: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum NumberFormat {
    #[default]
    Decimal,
    Padded,
    Letters {
        is_uppercase: bool,
    },
    Roman {
        is_uppercase: bool,
    },
    /// A bullet, or a number format that is not supported.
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

    /// Counts one more item, and returns its label as Word shows it, or `None` for a bullet.
    pub(super) fn next_label(&mut self, list: u32, depth: usize) -> Option<String> {
        let List { scheme, levels: overrides, restarts } = self.lists.get_mut(&list)?;
        let Scheme { levels, counts } = self.schemes.get_mut(scheme)?;
        let level_at = |depth: usize| overrides.get(depth)?.as_ref().or(levels[depth].as_ref());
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
            let number_format =
                if level.is_legal { NumberFormat::Decimal } else { shown.number_format };
            label
                .extend([&number_format.format(counts[shown_depth].unwrap_or(shown.start))?, rest]);
        }
        (level.number_format != NumberFormat::Other && !label.trim().is_empty()).then_some(label)
    }
}

impl List {
    fn read(xml: &mut Xml<'_>, definition: &Element) -> Result<Self> {
        let mut list = Self::default();
        let mut depth = 0;
        while let Some(element) = xml.descendant(definition)? {
            depth = element.number::<usize>("ilvl").unwrap_or(depth).min(LEVEL_COUNT - 1);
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
                "numFmt" => level.number_format = NumberFormat::from_name(&value),
                "lvlText" if value.len() <= MAX_PATTERN_BYTES => level.pattern = value.into(),
                "isLgl" => level.is_legal = !matches!(&*value, "0" | "false" | "off"),
                "lvlRestart" => level.never_restarts = value == "0",
                _ => {}
            }
        }
        Ok(level)
    }
}

impl NumberFormat {
    fn from_name(name: &str) -> Self {
        let is_uppercase = name.starts_with("upper");
        match name {
            "decimal" => Self::Decimal,
            "decimalZero" => Self::Padded,
            "lowerLetter" | "upperLetter" => Self::Letters { is_uppercase },
            "lowerRoman" | "upperRoman" => Self::Roman { is_uppercase },
            _ => Self::Other,
        }
    }

    fn format(self, number: u32) -> Option<String> {
        let (text, is_uppercase) = match (self, number as usize) {
            (Self::Decimal, _) => (number.to_string(), false),
            (Self::Padded, _) => (format!("{number:02}"), false),
            // The letters after z are aa, bb and so on.
            (Self::Letters { is_uppercase }, number @ 1..=780) => {
                let letter = char::from(b'a' + ((number - 1) % 26) as u8);
                (letter.to_string().repeat(number.div_ceil(26)), is_uppercase)
            }
            (Self::Roman { is_uppercase }, number @ 1..4000) => (roman(number), is_uppercase),
            _ => return None,
        };
        Some(if is_uppercase { text.to_ascii_uppercase() } else { text })
    }
}

pub(super) fn roman(mut number: usize) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut text = String::new();
    for (value, letters) in values.into_iter().zip("m cm d cd c xc l xl x ix v iv i".split(' ')) {
        text.push_str(&letters.repeat(number / value));
        number %= value;
    }
    text
}
