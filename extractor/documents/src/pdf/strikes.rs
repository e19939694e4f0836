//! Finds the glyphs that are struck out, by a drawn line or by an annotation.

use kurbo::{Affine, BezPath, PathEl, Point, Rect};

use super::drawing::Glyph;

/// These limits bound the work on a page that is mostly a drawing.
const MAX_LINES: usize = 20_000;
const MAX_COMPARISONS: usize = 20_000_000;

/// The thickest line, in points, that can strike text out. A thicker one is a highlight or a box.
pub(super) const MAX_THICKNESS: f64 = 3.0;

/// The height above the baseline at which a line strikes a glyph out, and how far it may deviate,
/// both in ems. An underline is below this range, and the bar of a root is above it.
const STRIKE_HEIGHT: f32 = 0.31;
const STRIKE_TOLERANCE: f32 = 0.17;

/// The largest deviation in points, which bounds the search.
const MAX_DEVIATION: f64 = 8.0;

/// How far a line may extend past its text, in ems. A longer one belongs to a table or a chart.
const MAX_OVERHANG: f32 = 1.0;

/// The lines and marked areas of one page, in the coordinates of the page as it is viewed.
#[derive(Default)]
pub(super) struct Strikes {
    lines: Vec<Rect>,
    areas: Vec<Rect>,
}

impl Strikes {
    /// Records each piece of a path that is a straight, thin line.
    pub(super) fn add_path(&mut self, path: &BezPath, transform: Affine) {
        for piece in path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))) {
            let is_curve = |step: &PathEl| matches!(step, PathEl::QuadTo(..) | PathEl::CurveTo(..));
            if piece.len() <= 6 && !piece.iter().any(is_curve) {
                let points = piece.iter().filter_map(PathEl::end_point);
                let bounds = bounding_box(points.map(|point| transform * point));
                self.add_rectangle(bounds.unwrap_or_default());
            }
        }
    }

    /// Records a rectangle if it is thin enough to be a line.
    pub(super) fn add_rectangle(&mut self, bounds: Rect) {
        let size = bounds.size();
        let is_line = size.min_side() <= MAX_THICKNESS && size.max_side() > 2.0 * size.min_side();
        if is_line && self.lines.len() < MAX_LINES {
            self.lines.push(bounds);
        }
    }

    /// Records the area that a `StrikeOut` annotation covers.
    pub(super) fn add_area(&mut self, area: Rect) {
        if self.areas.len() < MAX_LINES {
            self.areas.push(area);
        }
    }

    /// Sets `is_struck` on the glyphs that the lines and areas cross.
    pub(super) fn mark(&self, glyphs: &mut [Glyph]) {
        if self.lines.is_empty() && self.areas.is_empty() {
            return;
        }
        let mut comparisons = 0;
        for rotation in [0, 90, 180, 270] {
            let mut by_height: Vec<&mut Glyph> =
                glyphs.iter_mut().filter(|glyph| glyph.rotation == rotation).collect();
            by_height.sort_by(|a, b| middle(a).y.total_cmp(&middle(b).y));
            let to_text = Affine::rotate(-f64::from(rotation).to_radians());
            let areas = self.areas.iter().map(|area| (area, false));
            for (bounds, is_line) in areas.chain(self.lines.iter().map(|line| (line, true))) {
                let bounds = to_text.transform_rect_bbox(*bounds);
                if is_line && bounds.height() > bounds.width() {
                    continue;
                }
                let reach = bounds.inflate(0.0, if is_line { MAX_DEVIATION } else { 0.0 });
                let start = by_height.partition_point(|glyph| middle(glyph).y < reach.y0);
                let count = by_height[start..].partition_point(|glyph| middle(glyph).y < reach.y1);
                comparisons += count;
                if comparisons > MAX_COMPARISONS {
                    return;
                }
                let crossed: Vec<_> = by_height[start..start + count]
                    .iter_mut()
                    .filter(|glyph| reach.contains(middle(glyph)))
                    .filter(|glyph| !is_line || is_at_strike_height(glyph, bounds))
                    .collect();
                if !is_line || fits_text(bounds, crossed.iter().map(|glyph| &***glyph)) {
                    crossed.into_iter().for_each(|glyph| glyph.is_struck = true);
                }
            }
        }
    }
}

/// Returns the smallest rectangle that holds the points, unless there are none.
pub(super) fn bounding_box(points: impl Iterator<Item = Point>) -> Option<Rect> {
    points.map(|point| Rect::from_points(point, point)).reduce(|all, point| all.union(point))
}

/// Returns the point of a glyph through which a strike passes.
fn middle(glyph: &Glyph) -> Point {
    let height = glyph.baseline - STRIKE_HEIGHT * glyph.size;
    Point::new(glyph.left.midpoint(glyph.right).into(), height.into())
}

fn is_at_strike_height(glyph: &Glyph, line: Rect) -> bool {
    let tolerance = f64::from(STRIKE_TOLERANCE * glyph.size);
    (line.center().y - middle(glyph).y).abs() < tolerance && line.height() < tolerance
}

/// Returns whether a line starts and ends with the glyphs that it crosses, and they fill most of it.
fn fits_text<'a>(line: Rect, crossed: impl Iterator<Item = &'a Glyph>) -> bool {
    let mut left = f32::MAX;
    let mut right = f32::MIN;
    let mut width = 0.0;
    let mut has_words = false;
    for glyph in crossed {
        left = left.min(glyph.left - MAX_OVERHANG * glyph.size);
        right = right.max(glyph.right + MAX_OVERHANG * glyph.size);
        width += f64::from(glyph.right - glyph.left);
        has_words |= glyph.letter != ' ';
    }
    has_words && line.x0 >= left.into() && line.x1 <= right.into() && width > 0.3 * line.width()
}
