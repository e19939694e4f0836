//! Reads the formatting of a run of text that changes its meaning.

use xerj_input::{Element, Result, Xml};

use crate::inline::{Position, Style};

/// The smallest manual shift, in half points, that raises or lowers a number.
const MIN_SHIFT: i32 = 4;

/// The properties that a run or a style sets. `None` means that a property is inherited.
#[derive(Clone, Copy, Default)]
pub(super) struct RunProperties {
    position: Option<Position>,
    /// The manual shift from the baseline, in half points.
    shift: Option<i32>,
    strike: Option<bool>,
    double_strike: Option<bool>,
    hidden: Option<bool>,
}

impl RunProperties {
    /// Reads an `rPr` element, and also returns the ID of the character style that it names.
    pub(super) fn read(xml: &mut Xml<'_>, parent: &Element) -> Result<(Self, Option<String>)> {
        let mut properties = Self::default();
        let mut style = None;
        while let Some(element) = xml.child(parent)? {
            match element.name() {
                "rStyle" => style = element.attribute("val").map(Into::into),
                _ => properties.set(&element),
            }
        }
        Ok((properties, style))
    }

    /// Applies one child of an `rPr` element.
    pub(super) fn set(&mut self, element: &Element) {
        let is_on =
            || Some(!matches!(element.attribute("val").as_deref(), Some("0" | "false" | "off")));
        match element.name() {
            "vertAlign" => {
                self.position = Some(match element.attribute("val").as_deref() {
                    Some("superscript") => Position::Raised,
                    Some("subscript") => Position::Lowered,
                    _ => Position::Baseline,
                });
            }
            "position" => self.shift = element.number("val"),
            "strike" => self.strike = is_on(),
            "dstrike" => self.double_strike = is_on(),
            "vanish" => self.hidden = is_on(),
            _ => {}
        }
    }

    /// Fills in the properties that are not set from `base`.
    pub(super) fn or(self, base: Self) -> Self {
        Self {
            position: self.position.or(base.position),
            shift: self.shift.or(base.shift),
            strike: self.strike.or(base.strike),
            double_strike: self.double_strike.or(base.double_strike),
            hidden: self.hidden.or(base.hidden),
        }
    }

    pub(super) fn is_hidden(self) -> bool {
        self.hidden == Some(true)
    }

    /// Returns the style of `text`. A manual shift also aligns ordinary words with pictures, so it
    /// counts only for a number.
    pub(super) fn style(self, text: &str) -> Style {
        let is_number = || text.chars().all(|letter| letter.is_numeric() || "-−".contains(letter));
        let position = match (self.position.unwrap_or_default(), self.shift.unwrap_or(0)) {
            (Position::Baseline, MIN_SHIFT..) if is_number() => Position::Raised,
            (Position::Baseline, shift) if shift <= -MIN_SHIFT && is_number() => Position::Lowered,
            (position, _) => position,
        };
        Style { position, is_struck: self.strike == Some(true) || self.double_strike == Some(true) }
    }
}

/// Returns the character that a `sym` element shows, such as the μ of a unit or a minus sign.
pub(super) fn symbol(element: &Element) -> Option<char> {
    const CAPITALS: &str = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ";
    const SMALL_LETTERS: &str = "αβχδεφγηιϕκλμνοπθρστυϖωξψζ";
    let code = u32::from_str_radix(&element.attribute("char")?, 16).ok()?;
    if element.attribute("font").as_deref() != Some("Symbol") {
        // The other symbol fonts hold pictures, at codes of their own.
        return char::from_u32(code).filter(|_| (0x100..0xE000).contains(&code));
    }
    match u8::try_from(code & !0xF000).ok()? {
        letter @ b'A'..=b'Z' => CAPITALS.chars().nth((letter - b'A').into()),
        letter @ b'a'..=b'z' => SMALL_LETTERS.chars().nth((letter - b'a').into()),
        sign @ (b'%' | b'('..=b'>') => Some(sign.into()),
        0xA3 => Some('≤'),
        0xA5 => Some('∞'),
        0xAE => Some('→'),
        0xB0 => Some('°'),
        0xB1 => Some('±'),
        0xB3 => Some('≥'),
        0xB4 => Some('×'),
        0xB8 => Some('÷'),
        0xB9 => Some('≠'),
        0xBB => Some('≈'),
        0xD6 => Some('√'),
        0xD7 => Some('⋅'),
        _ => None,
    }
}
