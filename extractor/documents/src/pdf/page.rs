//! Runs the drawing instructions of one page.

use std::panic::{self, AssertUnwindSafe};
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

use super::canvas::{Canvas, MAX_PAGE_GLYPHS, Overflow};
use super::drawing::Drawing;
use super::{annotations, streams};

/// Draws a page with its annotations. If the interpreter panics, the glyphs drawn so far are kept
/// and the page is marked as damaged.
pub(super) fn draw<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Result<Drawing> {
    let (content, is_complete) = content(page)?;
    let lacks_font = Arc::new(AtomicBool::new(false));
    let warned = Arc::clone(&lacks_font);
    let settings = InterpreterSettings {
        render_content: RenderContent::ANNOTATIONS,
        warning_sink: Arc::new(move |warning| {
            let is_font_warning = matches!(warning, InterpreterWarning::UnsupportedFont);
            warned.fetch_or(is_font_warning, Ordering::Relaxed);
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
    drawing.is_damaged =
        !is_complete || lacks_font.load(Ordering::Relaxed) || has_missing_font(page);
    match outcome.as_ref().map_err(|cause| cause.downcast_ref::<Overflow>()) {
        Ok(()) => {}
        Err(Some(Overflow::Glyphs)) => {
            let limit = format!("a page of it has over {MAX_PAGE_GLYPHS} characters");
            return Err(Unreadable::TooLarge(limit));
        }
        Err(Some(Overflow::Shapes)) => drawing.is_too_complex = true,
        Err(None) => drawing.is_damaged = true,
    }
    Ok(drawing)
}

/// Returns the page's drawing instructions, and whether they are complete. The library's own
/// accessor hides missing streams, and caches every page's content until the file is closed.
fn content(page: &Page<'_>) -> Result<(Vec<u8>, bool)> {
    let (parts, declared): (Vec<Stream<'_>>, _) = match page.raw().get::<Object<'_>>("Contents") {
        Some(Object::Stream(stream)) => (vec![stream], 1),
        Some(Object::Array(parts)) => (parts.iter().collect(), parts.raw_iter().count()),
        _ => (Vec::new(), usize::from(page.raw().get_ref("Contents").is_some())),
    };
    let mut is_complete = parts.len() == declared;
    let mut content = Vec::new();
    for part in parts {
        // Streams that claim to be images were skipped by the earlier check for bombs.
        if part.dict().contains_key("Subtype") && streams::is_bomb(&part) {
            return Err(streams::too_large());
        }
        let bytes = part.decoded_data().unwrap_or_default();
        // An empty stream takes a few bytes when compressed, so only a longer one indicates loss.
        is_complete &= !bytes.is_empty() || part.raw_data().len() < 32;
        if content.len() + bytes.len() > streams::MAX_STREAM_BYTES {
            return Err(streams::too_large());
        }
        content.extend_from_slice(&bytes);
        content.push(b'\n');
    }
    Ok((content, is_complete))
}

/// Returns whether a font is missing. The library substitutes Helvetica, which may give the wrong
/// characters.
fn has_missing_font(page: &Page<'_>) -> bool {
    let raw = page.raw();
    let fonts = &page.resources().fonts;
    (raw.get_ref("Resources").is_some() && raw.get::<Dict<'_>>("Resources").is_none())
        || fonts.keys().any(|name| fonts.get::<Dict<'_>>(name).is_none())
}
