//! Defines what is collected when a page is drawn.

/// One drawn character. Its coordinates are in points, on a page that has been rotated so that the
/// character reads from left to right.
#[derive(Clone, Copy)]
pub(super) struct Glyph {
    pub(super) letter: char,
    pub(super) left: f32,
    pub(super) right: f32,
    /// The vertical position, which increases down the page.
    pub(super) baseline: f32,
    /// The font size.
    pub(super) size: f32,
    /// The writing direction, in degrees.
    pub(super) rotation: u16,
    pub(super) is_annotation: bool,
    pub(super) is_struck: bool,
    /// Whether the font is a Type 3 font, whose own scale makes `size` unreliable.
    pub(super) is_type3: bool,
    /// Whether the glyph has no Unicode mapping, in which case `letter` is its code in the font.
    pub(super) is_unmapped: bool,
}

/// The text of one page, and the signs that some of its text may be missing.
#[derive(Default)]
pub(super) struct Drawing {
    /// The glyphs in the order in which they were drawn.
    pub(super) glyphs: Vec<Glyph>,
    pub(super) comments: Vec<String>,
    /// The number of glyphs that were dropped because they have no Unicode mapping.
    pub(super) unmapped_glyphs: usize,
    /// Whether the page has images, or enough shapes to be text that was converted to outlines.
    pub(super) has_pictures: bool,
    pub(super) is_covered_by_picture: bool,
    pub(super) is_damaged: bool,
    /// Whether drawing stopped early because the page has too many shapes.
    pub(super) is_too_complex: bool,
}
