//! Reads comments, and the values of form fields that have no appearance stream to draw them.

use hayro_interpret::RectExt;
use hayro_syntax::object::{self, Array, Dict, Name};
use hayro_syntax::page::Page;
use kurbo::{Affine, Point, Rect, Vec2};

use super::canvas::Canvas;
use super::{strikes, strings};

const MAX_ANNOTATIONS: usize = 2_000;
const MAX_COMMENT_BYTES: usize = 64 << 10;

/// The maximum number of ancestors that a field inherits from. The chain may contain a cycle.
const MAX_PARENTS: usize = 16;

/// The annotation flags `Hidden` and `NoView`.
const HIDDEN_FLAGS: u32 = 1 << 1 | 1 << 5;
const PASSWORD_FLAG: u32 = 1 << 13;

/// Draws the values of form fields on the canvas, and returns the page's comments.
pub(super) fn read(page: &Page<'_>, to_view: Affine, canvas: &mut Canvas) -> Vec<String> {
    let Some(annotations) = page.raw().get::<Array<'_>>("Annots") else { return Vec::new() };
    let mut comments = Vec::new();
    let is_wanted = |annotation: &Dict<'_>| {
        let kind = annotation.get::<Name<'_>>("Subtype");
        annotation.get::<u32>("F").unwrap_or(0) & HIDDEN_FLAGS == 0
            && !matches!(kind.as_deref(), Some(b"Link" | b"Popup"))
    };
    for annotation in annotations.iter::<Dict<'_>>().filter(is_wanted).take(MAX_ANNOTATIONS) {
        let area = annotation.get::<object::Rect>("Rect").map(|area| area.to_kurbo());
        let area = to_view.transform_rect_bbox(area.unwrap_or_default());
        let comment = annotation.get::<object::String<'_>>("Contents");
        let kind = annotation.get::<Name<'_>>("Subtype");
        if kind.as_deref() == Some(b"StrikeOut") {
            strike_out(&annotation, area, to_view, canvas);
        }
        match kind.as_deref() {
            Some(b"Widget") => {
                if let Some(value) = field_value(annotation).filter(|_| !canvas.is_annotated(area))
                {
                    draw_field_value(&value, area, canvas);
                }
            }
            Some(b"FreeText") if canvas.is_annotated(area) => {}
            _ => comments.extend(comment.map(|text| {
                strings::single_line(
                    &text.as_bytes()[..text.as_bytes().len().min(MAX_COMMENT_BYTES)],
                )
            })),
        }
    }
    comments.retain(|comment| !comment.is_empty());
    comments
}

/// Records the text that an annotation strikes out, which is a quadrilateral on each line.
fn strike_out(annotation: &Dict<'_>, whole: Rect, to_view: Affine, canvas: &mut Canvas) {
    let corners = annotation.get::<Array<'_>>("QuadPoints");
    let numbers: Vec<f32> = corners.iter().flat_map(|corners| corners.iter::<f32>()).collect();
    if numbers.len() < 8 {
        canvas.strikes.add_area(whole);
    }
    for quadrilateral in numbers.chunks_exact(8) {
        let corners = quadrilateral.chunks_exact(2);
        let points = corners.map(|pair| to_view * Point::new(pair[0].into(), pair[1].into()));
        canvas.strikes.add_area(strikes::bounding_box(points).unwrap_or_default());
    }
}

/// Returns the value of a form field, unless it is a password.
fn field_value(widget: Dict<'_>) -> Option<String> {
    let ancestors = std::iter::successors(Some(widget), |field| field.get::<Dict<'_>>("Parent"));
    let fields: Vec<_> = ancestors.take(MAX_PARENTS).collect();
    let flags = fields.iter().find_map(|field| field.get::<u32>("Ff")).unwrap_or(0);
    let value = fields.iter().find_map(|field| field.get::<object::String<'_>>("V"))?;
    (flags & PASSWORD_FLAG == 0).then(|| strings::single_line(value.as_bytes()))
}

/// Draws a value on the first line of its field, so that it ends up in the same row as its label.
fn draw_field_value(value: &str, area: Rect, canvas: &mut Canvas) {
    const FONT_SIZE: f64 = 10.0;
    let baseline = area.y0 + area.height().min(2.4 * FONT_SIZE) / 2.0 + 0.3 * FONT_SIZE;
    let width = (0.5 * FONT_SIZE * value.chars().count() as f64).min(area.width() - 4.0).max(1.0);
    canvas.write(value, Point::new(area.x0 + 2.0, baseline), Vec2::new(width, 0.0), FONT_SIZE);
}
