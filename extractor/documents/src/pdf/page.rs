//! Runs the drawing instructions of one page.

use std::panic::{
    AssertUnwindSafe, {self},
};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, InterpreterWarning, RenderContent, TransformExt,
};
use hayro_syntax::content::TypedIter;
use hayro_syntax::object::{Dict, Object, Stream};
use hayro_syntax::page::Page;
use kurbo::Rect;
use xerj_input::{Result, Unreadable};

use super::canvas::{Canvas, Glyph, MAX_PAGE_GLYPHS, Overflow};
use super::{annotations, streams};

/// What a page shows.
#[derive(Default)]
pub(super) struct Drawing {
    /// In the order drawn.
    pub(super) glyphs: Vec<Glyph>,
    pub(super) comments: Vec<String>,
    pub(super) unmapped_glyphs: usize,
    /// Images, or enough shapes to be outlines of letters.
    pub(super) has_pictures: bool,
    pub(super) is_covered_by_picture: bool,
    pub(super) is_damaged: bool,
    pub(super) is_too_intricate: bool,
}

pub(super) fn draw<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Result<Drawing> {
    let (content, is_whole) = content(page)?;
    let lacks_font = Arc::new(AtomicBool::new(false));
    let warned = Arc::clone(&lacks_font);
    let settings = InterpreterSettings {
        render_content: RenderContent::ANNOTATIONS,
        warning_sink: Arc::new(move |warning| {
            let is_of_font = matches!(warning, InterpreterWarning::UnsupportedFont);
            warned.fetch_or(is_of_font, Ordering::Relaxed);
        }),
        ..InterpreterSettings::default()
    };
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let to_view = page.initial_transform(true).to_kurbo();
    let mut canvas = Canvas::new(bounds.area());
    let mut comments = Vec::new();

    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        let mut context = Context::new(to_view, bounds, cache, page.xref(), settings);
        let instructions = TypedIter::new(&content);
        hayro_interpret::interpret(instructions, page.resources(), &mut context, &mut canvas);
        canvas.begin_annotations();
        hayro_interpret::interpret_page(page, &mut context, &mut canvas);
        comments = annotations::read(page, to_view, &mut canvas);
    }));

    let mut drawing = Drawing { comments, ..canvas.finish() };
    drawing.is_damaged = !is_whole || lacks_font.load(Ordering::Relaxed) || has_lost_font(page);
    match outcome.as_ref().map_err(|cause| cause.downcast_ref::<Overflow>()) {
        Ok(()) => {}
        Err(Some(Overflow::Glyphs)) => {
            let limit = format!("a page of it has over {MAX_PAGE_GLYPHS} characters");
            return Err(Unreadable::TooLarge(limit));
        }
        Err(Some(Overflow::Shapes)) => drawing.is_too_intricate = true,
        Err(None) => drawing.is_damaged = true,
    }
    Ok(drawing)
}

/// The instructions, and whether they are all there. The library's own way to them hides a loss,
/// and keeps those of every page until the file is closed.
fn content(page: &Page<'_>) -> Result<(Vec<u8>, bool)> {
    let (parts, declared): (Vec<Stream<'_>>, _) = match page.raw().get::<Object<'_>>("Contents") {
        Some(Object::Stream(stream)) => (vec![stream], 1),
        Some(Object::Array(parts)) => (parts.iter().collect(), parts.raw_iter().count()),
        _ => (Vec::new(), usize::from(page.raw().get_ref("Contents").is_some())),
    };
    let mut is_whole = parts.len() == declared;
    let mut content = Vec::new();
    for part in parts {
        // One that calls itself an image has not been measured.
        if part.dict().contains_key("Subtype") && streams::is_bomb(&part) {
            return Err(streams::too_large());
        }
        let bytes = part.decoded_data().unwrap_or_default();
        // Even nothing takes a few bytes when it is packed.
        is_whole &= !bytes.is_empty() || part.raw_data().len() < 32;
        if content.len() + bytes.len() > streams::MAX_STREAM_BYTES {
            return Err(streams::too_large());
        }
        content.extend_from_slice(&bytes);
        content.push(b'\n');
    }
    Ok((content, is_whole))
}

/// The library draws with Helvetica instead, which may spell something else.
fn has_lost_font(page: &Page<'_>) -> bool {
    let raw = page.raw();
    let fonts = &page.resources().fonts;
    (raw.get_ref("Resources").is_some() && raw.get::<Dict<'_>>("Resources").is_none())
        || fonts.keys().any(|name| fonts.get::<Dict<'_>>(name).is_none())
}
