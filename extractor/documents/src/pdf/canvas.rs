//! Implements the device that a page is drawn on. It keeps the glyphs, and only measures the rest.

use std::collections::HashMap;
use std::panic;

use hayro_interpret::font::{self, GlyphRun};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, SoftMask,
};
use hayro_syntax::object::{self, Dict};
use kurbo::{Affine, BezPath, Point, Rect, Vec2};

use super::drawing::{Drawing, Glyph};
use super::strikes::{MAX_THICKNESS, Strikes};
use super::{characters, scripts, strings};

/// The maximum number of glyphs on a page. A newspaper page has about thirty thousand.
pub(super) const MAX_PAGE_GLYPHS: usize = 500_000;

/// The maximum number of clip paths on a page. Each use of a form sets one, so this stops forms
/// that draw each other recursively.
const MAX_PAGE_CLIPS: usize = 300_000;

/// A page with this many path segments has a picture, rather than only a frame or a few rules.
const MIN_PICTURE_SEGMENTS: usize = 200;

/// Glyphs are measured in thousandths of the font's size.
const UNITS_PER_EM: f64 = 1000.0;

/// Text within this many degrees of a right angle counts as straight, since scans are often skewed.
const MAX_SKEW: f64 = 8.0;

/// The limit at which drawing a page was abandoned. The library cannot be asked to stop, so the
/// canvas unwinds with this value.
pub(super) enum Overflow {
    Glyphs,
    Shapes,
}

/// Collects the glyphs of one page as the interpreter draws them.
#[derive(Default)]
pub(super) struct Canvas {
    glyphs: Vec<Glyph>,
    pub(super) strikes: Strikes,
    page_area: f64,
    largest_image_area: f64,
    segments: usize,
    clips: usize,
    /// The index of the first glyph that belongs to an annotation.
    first_annotation_glyph: Option<usize>,
    /// For each open span of marked content, the index of its first glyph and its `ActualText`,
    /// which replaces the glyphs.
    marked_spans: Vec<(usize, Option<String>)>,
}

impl Canvas {
    pub(super) fn new(page_area: f64) -> Self {
        Self { page_area, ..Self::default() }
    }

    pub(super) fn begin_annotations(&mut self) {
        self.first_annotation_glyph = Some(self.glyphs.len());
    }

    /// Returns whether an annotation has drawn text within `area`.
    pub(super) fn is_annotated(&self, area: Rect) -> bool {
        let drawn = &self.glyphs[self.first_annotation_glyph.unwrap_or(0).min(self.glyphs.len())..];
        drawn.iter().any(|glyph| {
            let turned = Point::new(glyph.right.into(), (glyph.baseline - glyph.size / 3.0).into());
            let to_page = Affine::rotate(f64::from(glyph.rotation).to_radians());
            glyph.letter != ' ' && area.contains(to_page * turned)
        })
    }

    /// Draws `text` as one glyph that starts at `origin`.
    pub(super) fn write(&mut self, text: &str, origin: Point, advance: Vec2, size: f64) {
        if let Some(glyph) = self.position_glyph(origin, advance, advance.hypot(), size) {
            self.push_text(text, glyph);
        }
    }

    /// Returns the page's glyphs. Those without a Unicode mapping are dropped, unless their codes
    /// read as ASCII text.
    pub(super) fn finish(mut self) -> Drawing {
        self.correct_type3_sizes();
        let codes =
            || self.glyphs.iter().filter(|glyph| glyph.is_unmapped).map(|glyph| glyph.letter);
        let mut unmapped_glyphs = 0;
        if codes().next().is_some() {
            let is_ascii = characters::codes_read_as_text(codes());
            for glyph in std::mem::take(&mut self.glyphs) {
                let mut buffer = [0; 4];
                match characters::from_tex_code(glyph.letter, &mut buffer) {
                    _ if !glyph.is_unmapped => self.glyphs.push(glyph),
                    Some(text) if is_ascii => self.glyphs.extend(split_glyph(text, glyph)),
                    _ => unmapped_glyphs += 1,
                }
            }
        }
        self.strikes.mark(&mut self.glyphs);
        Drawing {
            glyphs: self.glyphs,
            unmapped_glyphs,
            has_pictures: self.largest_image_area > 0.0 || self.segments >= MIN_PICTURE_SEGMENTS,
            is_covered_by_picture: self.largest_image_area > 0.7 * self.page_area,
            ..Drawing::default()
        }
    }

    /// Corrects implausible sizes in Type 3 fonts, assuming that the average letter is half an em
    /// wide.
    fn correct_type3_sizes(&mut self) {
        let mut widths = HashMap::<u32, (f32, f32)>::new();
        for glyph in self.glyphs.iter().filter(|glyph| glyph.is_type3) {
            let (sum, count) = widths.entry(glyph.size.to_bits()).or_default();
            *sum = *sum + glyph.right - glyph.left;
            *count += 1.0;
        }
        for glyph in self.glyphs.iter_mut().filter(|glyph| glyph.is_type3) {
            let width = widths.get(&glyph.size.to_bits()).map_or(0.0, |(sum, count)| sum / count);
            if width > 0.0 && !(0.2..1.5).contains(&(width / glyph.size)) {
                glyph.size = 2.0 * width;
            }
        }
    }

    /// Returns a blank glyph at this position, or `None` if its geometry is degenerate.
    fn position_glyph(
        &self,
        origin: Point,
        direction: Vec2,
        width: f64,
        size: f64,
    ) -> Option<Glyph> {
        let angle = direction.atan2().to_degrees();
        let right_angle = (angle / 90.0).round() * 90.0;
        let rotation =
            if (angle - right_angle).abs() <= MAX_SKEW { right_angle } else { angle.round() };
        let origin = Affine::rotate(-rotation.to_radians()) * origin;
        let is_sane = [origin.x, origin.y, width, size].iter().all(|value| value.abs() < 1e9);
        (is_sane && size > 1e-6).then(|| Glyph {
            letter: ' ',
            left: (origin.x + width.min(0.0)) as f32,
            right: (origin.x + width.max(0.0)) as f32,
            baseline: origin.y as f32,
            size: size as f32,
            rotation: rotation.rem_euclid(360.0) as u16,
            is_annotation: self.first_annotation_glyph.is_some(),
            is_struck: false,
            is_type3: false,
            is_unmapped: false,
        })
    }

    /// Adds the characters of `text`, which share the position and width of `glyph`.
    fn push_text(&mut self, text: &str, glyph: Glyph) {
        match text.as_bytes() {
            [byte @ b' '..=b'~'] => self.glyphs.push(Glyph { letter: (*byte).into(), ..glyph }),
            _ => self.glyphs.extend(split_glyph(text, glyph)),
        }
        self.check_glyph_limit();
    }

    fn check_glyph_limit(&self) {
        if self.glyphs.len() > MAX_PAGE_GLYPHS {
            panic::resume_unwind(Box::new(Overflow::Glyphs));
        }
    }
}

/// Divides the width of a glyph among the characters that it represents.
fn split_glyph(text: &str, whole: Glyph) -> impl Iterator<Item = Glyph> + use<> {
    let mut letters = characters::normalize(text);
    if letters.iter().copied().any(scripts::is_right_to_left) {
        letters = scripts::reversed(&letters);
    }
    let width = (whole.right - whole.left) / letters.len() as f32;
    letters.into_iter().enumerate().map(move |(index, letter)| {
        let left = whole.left + width * index as f32;
        Glyph { letter, left, right: left + width, is_unmapped: false, ..whole }
    })
}

/// Returns whether a shape is drawn with a pen that is thin enough to strike text out, or with none.
fn is_thin(props: &DrawProps<'_>, mode: &DrawMode) -> bool {
    match mode {
        DrawMode::Stroke(pen) | DrawMode::FillAndStroke(_, pen) => {
            let scale = props.transform.determinant().abs().sqrt();
            f64::from(pen.line_width) * scale <= MAX_THICKNESS
        }
        DrawMode::Fill(_) => true,
        DrawMode::Invisible => false,
    }
}

impl<'a> Device<'a> for Canvas {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for drawn in run.glyphs() {
            let transform = props.transform * drawn.transform();
            let [a, b, c, d, ..] = transform.as_coeffs();
            let along = Vec2::new(a, b);
            let up = Vec2::new(c, d);
            let size = along.cross(up).abs() / along.hypot() * UNITS_PER_EM;
            let (advance, is_type3) = match &**drawn {
                font::Glyph::Outline(glyph) => (glyph.advance_width(), false),
                font::Glyph::Type3(glyph) => (glyph.advance_width(), true),
            };
            let placed = if run.writing_mode() == WritingMode::Vertical {
                self.position_glyph(
                    transform * Point::new(0.0, 0.88 * UNITS_PER_EM),
                    -up,
                    size,
                    size,
                )
            } else {
                let width = advance.map_or(UNITS_PER_EM / 2.0, f64::from) * along.hypot();
                self.position_glyph(transform * Point::ZERO, along, width, size)
            };
            let Some(glyph) = placed.map(|glyph| Glyph { is_type3, ..glyph }) else { continue };
            match drawn.as_unicode() {
                Some(BfString::Char(letter)) if characters::is_meaningful(letter) => {
                    self.push_text(letter.encode_utf8(&mut [0; 4]), glyph);
                }
                Some(BfString::String(text)) => self.push_text(&text, glyph),
                _ => {
                    let letter = u8::try_from(drawn.char_code()).unwrap_or(0).into();
                    self.glyphs.push(Glyph { letter, is_unmapped: true, ..glyph });
                    self.check_glyph_limit();
                }
            }
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let text = properties.and_then(|all| all.get::<object::String<'_>>("ActualText"));
        let text = text.filter(|text| (1..4096).contains(&text.as_bytes().len()));
        self.marked_spans
            .push((self.glyphs.len(), text.map(|text| strings::decode(text.as_bytes()))));
    }

    fn end_marked_content(&mut self) {
        let Some((start, Some(text))) = self.marked_spans.pop() else { return };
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
        self.push_text(&text, whole);
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = f64::from(image.width()) * f64::from(image.height());
        let area = props.transform.determinant().abs() * pixels;
        self.largest_image_area = self.largest_image_area.max(area);
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        self.segments += path.elements().len();
        if is_thin(&props, mode) {
            self.strikes.add_path(path, props.transform);
        }
    }

    fn draw_rect(&mut self, rect: &Rect, props: DrawProps<'a>, mode: &DrawMode) {
        if is_thin(&props, mode) {
            self.strikes.add_rectangle(props.transform.transform_rect_bbox(*rect));
        }
    }

    fn push_clip_path(&mut self, _: &ClipPath) {
        self.clips += 1;
        if self.clips > MAX_PAGE_CLIPS {
            panic::resume_unwind(Box::new(Overflow::Shapes));
        }
    }

    fn push_clip_rect(&mut self, _: &Rect) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
