//! What a page is drawn on. It keeps the glyphs, and only counts the rest.

use std::collections::HashMap;
use std::panic;

use hayro_interpret::font::{
    GlyphRun, {self},
};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, SoftMask,
};
use hayro_syntax::object::{
    Dict, {self},
};
use kurbo::{Affine, BezPath, Point, Rect, Vec2};

use super::page::Drawing;
use super::{letters, scripts, strings};

/// A page of a newspaper has some thirty thousand.
pub(super) const MAX_PAGE_GLYPHS: usize = 500_000;

/// Forms that draw each other multiply without end, and each use of one sets a clip.
const MAX_PAGE_CLIPS: usize = 300_000;

/// More shapes than a frame or a few rules have.
const MIN_PICTURE_SEGMENTS: usize = 200;

/// Glyphs are measured in thousandths of the font's size.
const UNITS_PER_EM: f64 = 1000.0;

/// A line of a scan may be askew by this many degrees.
const MAX_SKEW: f64 = 8.0;

/// Why a page was left. The library cannot be asked to stop, so the canvas unwinds with this.
pub(super) enum Overflow {
    Glyphs,
    Shapes,
}

/// One character, in points, on the page turned so that it reads from left to right.
#[derive(Clone, Copy)]
pub(super) struct Glyph {
    pub(super) letter: char,
    pub(super) left: f32,
    pub(super) right: f32,
    /// Grows downwards.
    pub(super) baseline: f32,
    pub(super) size: f32,
    /// The direction of writing, in degrees.
    pub(super) turn: u16,
    pub(super) is_annotation: bool,
    /// Its size is in doubt, since its font has a scale of its own.
    is_type3: bool,
    /// It has no Unicode, and `letter` is its code in the font.
    is_unmapped: bool,
}

#[derive(Default)]
pub(super) struct Canvas {
    glyphs: Vec<Glyph>,
    page_area: f64,
    largest_image_area: f64,
    segments: usize,
    clips: usize,
    first_of_annotations: Option<usize>,
    /// For each open stretch of marked content: its first glyph, and the text that it stands for.
    marks: Vec<(usize, Option<String>)>,
}

impl Canvas {
    pub(super) fn new(page_area: f64) -> Self {
        Self { page_area, ..Self::default() }
    }

    pub(super) fn begin_annotations(&mut self) {
        self.first_of_annotations = Some(self.glyphs.len());
    }

    /// Whether an annotation has drawn text within `area`.
    pub(super) fn is_annotated(&self, area: Rect) -> bool {
        let drawn = &self.glyphs[self.first_of_annotations.unwrap_or(0).min(self.glyphs.len())..];
        drawn.iter().any(|glyph| {
            let turned = Point::new(glyph.right.into(), (glyph.baseline - glyph.size / 3.0).into());
            let to_page = Affine::rotate(f64::from(glyph.turn).to_radians());
            glyph.letter != ' ' && area.contains(to_page * turned)
        })
    }

    /// Draws `text` as one glyph that starts at `origin`.
    pub(super) fn write(&mut self, text: &str, origin: Point, advance: Vec2, size: f64) {
        if let Some(glyph) = self.place(origin, advance, advance.hypot(), size) {
            self.spread(text, glyph);
        }
    }

    pub(super) fn finish(mut self) -> Drawing {
        self.size_type3();
        let codes = || self.glyphs.iter().filter(|glyph| glyph.is_unmapped).map(|it| it.letter);
        let mut unmapped_glyphs = 0;
        if codes().next().is_some() {
            let is_ascii = letters::codes_read_as_text(codes());
            for glyph in std::mem::take(&mut self.glyphs) {
                let mut buffer = [0; 4];
                match letters::of_code(glyph.letter, &mut buffer) {
                    _ if !glyph.is_unmapped => self.glyphs.push(glyph),
                    Some(text) if is_ascii => self.glyphs.extend(parts(text, glyph)),
                    _ => unmapped_glyphs += 1,
                }
            }
        }
        Drawing {
            glyphs: self.glyphs,
            unmapped_glyphs,
            has_pictures: self.largest_image_area > 0.0 || self.segments >= MIN_PICTURE_SEGMENTS,
            is_covered_by_picture: self.largest_image_area > 0.7 * self.page_area,
            ..Drawing::default()
        }
    }

    /// A letter is about half as wide as its font is large.
    fn size_type3(&mut self) {
        let mut widths = HashMap::<u32, (f32, f32)>::new();
        for glyph in self.glyphs.iter().filter(|glyph| glyph.is_type3) {
            let (sum, count) = widths.entry(glyph.size.to_bits()).or_default();
            (*sum, *count) = (*sum + glyph.right - glyph.left, *count + 1.0);
        }
        for glyph in self.glyphs.iter_mut().filter(|glyph| glyph.is_type3) {
            let width = widths.get(&glyph.size.to_bits()).map_or(0.0, |(sum, count)| sum / count);
            if width > 0.0 && !(0.2..1.5).contains(&(width / glyph.size)) {
                glyph.size = 2.0 * width;
            }
        }
    }

    fn place(&self, origin: Point, direction: Vec2, width: f64, size: f64) -> Option<Glyph> {
        let angle = direction.atan2().to_degrees();
        let square = (angle / 90.0).round() * 90.0;
        let turn = if (angle - square).abs() <= MAX_SKEW { square } else { angle.round() };
        let origin = Affine::rotate(-turn.to_radians()) * origin;
        let is_sane = [origin.x, origin.y, width, size].iter().all(|value| value.abs() < 1e9);
        (is_sane && size > 1e-6).then(|| Glyph {
            letter: ' ',
            left: (origin.x + width.min(0.0)) as f32,
            right: (origin.x + width.max(0.0)) as f32,
            baseline: origin.y as f32,
            size: size as f32,
            turn: turn.rem_euclid(360.0) as u16,
            is_annotation: self.first_of_annotations.is_some(),
            is_type3: false,
            is_unmapped: false,
        })
    }

    fn spread(&mut self, text: &str, glyph: Glyph) {
        match text.as_bytes() {
            [byte @ b' '..=b'~'] => self.glyphs.push(Glyph { letter: (*byte).into(), ..glyph }),
            _ => self.glyphs.extend(parts(text, glyph)),
        }
        self.check_count();
    }

    fn check_count(&self) {
        if self.glyphs.len() > MAX_PAGE_GLYPHS {
            panic::resume_unwind(Box::new(Overflow::Glyphs));
        }
    }
}

/// Shares the width of a glyph among the characters that it stands for.
fn parts(text: &str, whole: Glyph) -> impl Iterator<Item = Glyph> + use<> {
    let mut letters = letters::plain(text);
    if letters.iter().copied().any(scripts::is_right_to_left) {
        letters = scripts::reversed(&letters);
    }
    let width = (whole.right - whole.left) / letters.len() as f32;
    letters.into_iter().enumerate().map(move |(index, letter)| {
        let left = whole.left + width * index as f32;
        Glyph { letter, left, right: left + width, is_unmapped: false, ..whole }
    })
}

impl<'a> Device<'a> for Canvas {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for drawn in run.glyphs() {
            let transform = props.transform * drawn.transform();
            let [a, b, c, d, ..] = transform.as_coeffs();
            let (along, up) = (Vec2::new(a, b), Vec2::new(c, d));
            let size = along.cross(up).abs() / along.hypot() * UNITS_PER_EM;
            let (advance, is_type3) = match &**drawn {
                font::Glyph::Outline(glyph) => (glyph.advance_width(), false),
                font::Glyph::Type3(glyph) => (glyph.advance_width(), true),
            };
            let placed = if run.writing_mode() == WritingMode::Vertical {
                self.place(transform * Point::new(0.0, 0.88 * UNITS_PER_EM), -up, size, size)
            } else {
                let width = advance.map_or(UNITS_PER_EM / 2.0, f64::from) * along.hypot();
                self.place(transform * Point::ZERO, along, width, size)
            };
            let Some(glyph) = placed.map(|glyph| Glyph { is_type3, ..glyph }) else { continue };
            match drawn.as_unicode() {
                Some(BfString::Char(letter)) if letters::has_meaning(letter) => {
                    self.spread(letter.encode_utf8(&mut [0; 4]), glyph);
                }
                Some(BfString::String(text)) => self.spread(&text, glyph),
                _ => {
                    let letter = u8::try_from(drawn.char_code()).unwrap_or(0).into();
                    self.glyphs.push(Glyph { letter, is_unmapped: true, ..glyph });
                    self.check_count();
                }
            }
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let text = properties.and_then(|all| all.get::<object::String<'_>>("ActualText"));
        let text = text.filter(|text| (1..4096).contains(&text.as_bytes().len()));
        self.marks.push((self.glyphs.len(), text.map(|text| strings::decode(text.as_bytes()))));
    }

    fn end_marked_content(&mut self) {
        let Some((start, Some(text))) = self.marks.pop() else { return };
        let Some(drawn @ [first, ..]) = self.glyphs.get(start..) else { return };
        let is_in_line = |glyph: &Glyph| (glyph.baseline - first.baseline).abs() < first.size;
        if text.is_empty() || !drawn.iter().all(is_in_line) {
            return;
        }
        let whole = drawn.iter().fold(*first, |whole, glyph| Glyph {
            left: whole.left.min(glyph.left),
            right: whole.right.max(glyph.right),
            is_unmapped: false,
            ..whole
        });
        self.glyphs.truncate(start);
        self.spread(&text, whole);
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = f64::from(image.width()) * f64::from(image.height());
        let area = props.transform.determinant().abs() * pixels;
        self.largest_image_area = self.largest_image_area.max(area);
    }

    fn draw_path(&mut self, path: &BezPath, _: DrawProps<'a>, _: &DrawMode) {
        self.segments += path.elements().len();
    }

    fn push_clip_path(&mut self, _: &ClipPath) {
        self.clips += 1;
        if self.clips > MAX_PAGE_CLIPS {
            panic::resume_unwind(Box::new(Overflow::Shapes));
        }
    }

    fn draw_rect(&mut self, _: &Rect, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_rect(&mut self, _: &Rect) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
