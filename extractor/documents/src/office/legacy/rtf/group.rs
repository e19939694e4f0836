//! Holds the state that an RTF group inherits from the group around it.

use crate::inline::{Position, Style};
use crate::office::legacy::story::StoryKind;

/// Where the text of a group goes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Destination {
    #[default]
    Text,
    /// The bullet or number that the writer has computed for a list item.
    ListLabel,
    Fonts,
    Styles,
    Title,
    /// The group's own text is dropped, but a group within it may have text.
    Container,
    /// The group is ignored with all that it holds.
    Skipped,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    pub(super) destination: Destination,
    pub(super) story: StoryKind,
    pub(super) character: CharacterState,
    pub(super) paragraph: ParagraphState,
    /// The number of characters that follow a Unicode character as its substitute, if not 1.
    pub(super) substitute_length: Option<i32>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct CharacterState {
    pub(super) font: Option<i32>,
    pub(super) style: Style,
    is_deleted: bool,
    is_hidden: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct ParagraphState {
    pub(super) style: i32,
    pub(super) outline_level: Option<i32>,
    pub(super) list_level: usize,
    pub(super) table_depth: usize,
}

impl Group {
    pub(super) fn is_visible(&self) -> bool {
        !self.character.is_deleted && !self.character.is_hidden
    }

    /// Applies a word that starts a destination, and returns whether it is one.
    pub(super) fn start_destination(&mut self, word: &str) -> bool {
        let story = match word {
            "footnote" => Some(StoryKind::Footnotes),
            "annotation" => Some(StoryKind::Comments),
            "header" | "headerl" | "headerr" | "headerf" => Some(StoryKind::Header),
            "footer" | "footerl" | "footerr" | "footerf" => Some(StoryKind::Footer),
            "shptxt" | "dptxbxtext" => Some(StoryKind::TextBoxes),
            _ => None,
        };
        if let Some(story) = story {
            // The raised style of a note's mark must not spread to the note.
            let character = CharacterState { style: Style::default(), ..self.character };
            let substitute_length = self.substitute_length;
            *self = Self { story, character, substitute_length, ..Self::default() };
            return true;
        }
        self.destination = match word {
            "fonttbl" => Destination::Fonts,
            "stylesheet" => Destination::Styles,
            "title" => Destination::Title,
            "listtext" | "pntext" => Destination::ListLabel,
            "result" | "ud" => Destination::Text,
            "info" | "object" | "shp" | "shpgrp" | "shpinst" | "do" | "upr" | "nesttableprops" => {
                Destination::Container
            }
            "colortbl" | "pict" | "fldinst" | "sp" | "shprslt" | "nonesttables" | "nonshppict"
            | "xe" | "tc" | "listtable" | "listoverridetable" | "revtbl" | "pn" | "mmath"
            | "ftnsep" | "ftnsepc" | "aftnsep" | "aftnsepc" | "template" | "author"
            | "operator" | "subject" | "keywords" | "doccomm" => Destination::Skipped,
            "shppict" => self.destination,
            _ => return false,
        };
        true
    }

    /// Applies a word if it sets a property that affects the extracted text.
    pub(super) fn format(&mut self, word: &str, parameter: Option<i32>) {
        let is_on = parameter != Some(0);
        let number = parameter.unwrap_or(0);
        let Self { character, paragraph, .. } = self;
        match word {
            "plain" => *character = CharacterState::default(),
            "f" => character.font = parameter,
            "deleted" => character.is_deleted = is_on,
            "v" => character.is_hidden = is_on,
            "strike" | "striked" => character.style.is_struck = is_on,
            "super" | "up" if is_on => character.style.position = Position::Raised,
            "sub" | "dn" if is_on => character.style.position = Position::Lowered,
            "super" | "up" | "sub" | "dn" | "nosupersub" => {
                character.style.position = Position::Baseline;
            }
            "pard" => *paragraph = ParagraphState::default(),
            "s" => paragraph.style = number,
            "outlinelevel" => paragraph.outline_level = parameter,
            "ilvl" => paragraph.list_level = number.clamp(0, 8) as usize,
            "intbl" => paragraph.table_depth = paragraph.table_depth.max(1),
            "itap" => paragraph.table_depth = number.max(0) as usize,
            "uc" => self.substitute_length = parameter,
            _ => {}
        }
    }
}
