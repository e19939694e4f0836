//! Renders the reply of `references`: the definition that was matched, and then one line for each
//! hit.

use itertools::Itertools;
use xerj_api::ReplyTo;

use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::clip_around;
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, columns, shorten};
use crate::render::{Audience, Render, RenderedReply, count, printed_size};
use crate::tools::references::{
    Definition, LeftOutUses, ReferenceHit, ReferencesRequest, ReferencesSummary, Relation,
    Resolution,
};

const MAX_DEFINITIONS: usize = 4;
const MAX_LEFT_OUT: usize = 3;
const MAX_EXTERNAL: usize = 20;

impl Render for ReferencesRequest {
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply {
        let folders = SearchedFolders::new(&reply.indices);
        let is_guess = |hit: &ReferenceHit| hit.resolution == Resolution::ByName;
        let guesses = reply.hits.iter().filter(|hit| is_guess(hit)).count();
        // If every hit is a guess, marking each one would add nothing.
        let marks_guesses = guesses < reply.hits.len();

        let mut body = heading(self, reply, audience);
        let mut notes = Vec::from_iter((guesses > 0).then(|| {
            let which = if marks_guesses { "those with ? are" } else { "all are" };
            format!("{which} matched by name only, and may mean something else")
        }));
        notes.extend(left_out_note(self, &reply.summary.left_out));
        notes.extend(external_note(&reply.summary.external));
        notes.extend(reply.hits.is_empty().then(|| empty_result_hint(self.relation, audience)));
        notes.extend(listing::suggestions(reply));
        notes.extend(folders.notes(AnswerBasis::AllDefinitions));

        let line = |hit: &ReferenceHit| {
            let text = hit.text.trim();
            let name_offset =
                text.find(unqualified(hit.via.as_deref().unwrap_or(&self.name))).unwrap_or(0);
            let prefix = if self.relation == Relation::Callees { "" } else { "in " };
            vec![columns([
                Some(format!("{}:{}", folders.path(hit), hit.line)),
                listing::location_column(&hit.location),
                (marks_guesses && is_guess(hit)).then(|| "?".to_owned()),
                hit.symbol.as_deref().map(|symbol| format!("{prefix}{}", shorten(symbol))),
                hit.via.as_deref().map(|via| format!("via {}", shorten(via))),
                Some(clip_around(text, name_offset, audience.line_width())),
                hit.imported.first().map(|file| format!("-> {}", shorten(file))),
            ])]
        };
        let budget = listing::budget(self.limit, audience);
        let available = bytes_for_hits(budget, &notes).saturating_sub(printed_size(&body));
        let (lines, shown) = listing::fit(reply.hits.iter().map(line), available);
        body.extend(lines);
        let more = listing::more_hint(reply, shown, budget, audience);
        if !more.is_empty() {
            notes.insert(0, listing::totals(reply, shown, noun(self.relation)) + &more);
        }
        RenderedReply { body, notes }
    }
}

fn noun(relation: Relation) -> &'static str {
    match relation {
        Relation::Uses => "use",
        Relation::Callers => "caller",
        Relation::Callees => "callee",
        Relation::Implementations => "implementation",
        Relation::Importers => "importer",
        Relation::Imports => "import",
    }
}

/// Returns the last component of a qualified name.
fn unqualified(name: &str) -> &str {
    name.trim_end_matches("()").rsplit(['.', ':', '#']).next().unwrap_or(name)
}

/// Renders the lines that say what the hits refer to and how many there are.
fn heading(
    request: &ReferencesRequest,
    reply: &ReplyTo<ReferencesRequest>,
    audience: Audience,
) -> Vec<String> {
    let ReferencesSummary { definitions, definition_count, .. } = &reply.summary;
    let at_least = if reply.total_is_lower_bound { "at least " } else { "" };
    let total = format!("{at_least}{}", count(reply.total, noun(request.relation)));
    let name = shorten(&request.name);
    let cite = |Definition { path, line, name, kind, .. }: &Definition| {
        format!("{path}:{line}  {kind} {}", shorten(name))
    };
    let is_file = matches!(request.relation, Relation::Importers | Relation::Imports);
    match &definitions[..] {
        [Definition { path, .. }] if is_file => vec![format!("{path}: {total}")],
        _ if is_file => {
            let path = SearchedFolders::new(&reply.indices).display_path(&request.name);
            vec![format!("{}: {total}", shorten(path))]
        }
        [] => vec![format!("`{name}` has no definition here: {total}")],
        [only] if *definition_count <= 1 => vec![format!("{}: {total}", cite(only))],
        several => {
            let definition_total =
                count((*definition_count).max(several.len() as u64), "definition");
            let path = audience.name("path");
            let mut summary_line = format!("{definition_total} of `{name}`: {total}");
            // A function and its prototypes are the same thing, so they offer no choice.
            if several.iter().filter(|definition| definition.kind != "prototype").count() > 1 {
                summary_line += &format!("; {path} or a qualified name picks one");
            }
            several.iter().take(MAX_DEFINITIONS).map(cite).chain([summary_line]).collect()
        }
    }
}

/// Returns the note about uses that refer to something else of the same name.
fn left_out_note(request: &ReferencesRequest, groups: &[LeftOutUses]) -> Option<String> {
    let total: u64 = groups.iter().map(|group| group.count).sum();
    let describe = |group: &LeftOutUses| match &group.definition {
        Some(Definition { path, line, .. }) => format!("{path}:{line}"),
        None => "local or external".to_owned(),
    };
    let locations = groups.iter().take(MAX_LEFT_OUT).map(describe).join(", ");
    let others = if groups.len() > MAX_LEFT_OUT { ", …" } else { "" };
    let uses = count(total, if request.relation == Relation::Callers { "call" } else { "use" });
    let name = shorten(unqualified(&request.name));
    (total > 0).then(|| format!("{uses} of another `{name}` left out ({locations}{others})"))
}

/// Returns the note about called names that the index does not define.
fn external_note(names: &[String]) -> Option<String> {
    let named = names.iter().take(MAX_EXTERNAL).map(|name| shorten(name)).join(", ");
    let others = match names.len().saturating_sub(MAX_EXTERNAL) {
        0 => String::new(),
        others => format!(" and {others} more"),
    };
    (!names.is_empty()).then(|| format!("not defined here: {named}{others}"))
}

/// Suggests what to try after a search without hits.
fn empty_result_hint(relation: Relation, audience: Audience) -> String {
    match relation {
        Relation::Callers | Relation::Implementations => {
            format!("{} also finds it as a value or a type", audience.argument("relation", "uses"))
        }
        Relation::Uses | Relation::Importers => {
            format!(
                "{} also finds the name in strings, comments and other text",
                audience.tool("grep")
            )
        }
        Relation::Callees | Relation::Imports => {
            format!("{} shows its text", audience.tool("read"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn definition(path: &str) -> Definition {
        let mut definition = Definition { path: path.into(), line: 1, ..Definition::default() };
        definition.name = "total".into();
        definition.kind = "function".into();
        definition
    }

    fn reply(resolutions: &[Resolution], total: u64) -> ReplyTo<ReferencesRequest> {
        let hit = |resolution: &Resolution| ReferenceHit {
            path: "shop/cart.py".into(),
            line: 7,
            text: "        return with_tax(self.prices)".into(),
            symbol: Some("Cart.due".into()),
            resolution: *resolution,
            ..ReferenceHit::default()
        };
        let mut reply =
            ReplyTo::<ReferencesRequest>::new(resolutions.iter().map(hit).collect(), total);
        reply.summary.definitions = vec![definition("shop/tax.py")];
        reply
    }

    fn text(reply: &ReplyTo<ReferencesRequest>) -> String {
        let request = ReferencesRequest {
            name: "total".into(),
            relation: Relation::Callers,
            ..ReferencesRequest::default()
        };
        request.render(reply, Audience::AGENT).to_string()
    }

    #[test]
    fn callers_are_cited_and_the_others_counted() {
        let mut reply = reply(&[Resolution::Resolved], 1);
        reply.summary.left_out =
            vec![LeftOutUses { definition: Some(definition("shop/stats.py")), count: 1 }];
        assert_eq!(
            text(&reply),
            "shop/tax.py:1  function total: 1 caller\n\
             shop/cart.py:7  in Cart.due  return with_tax(self.prices)\n\
             1 call of another `total` left out (shop/stats.py:1)"
        );
    }

    #[test]
    fn guesses_are_marked_only_among_certain_hits() {
        let mut mixed = reply(&[Resolution::Resolved, Resolution::ByName], 9);
        mixed.summary.definitions.push(definition("shop/stats.py"));
        assert_eq!(
            text(&mixed),
            "shop/tax.py:1  function total\nshop/stats.py:1  function total\n\
             2 definitions of `total`: 9 callers; path or a qualified name picks one\n\
             shop/cart.py:7  in Cart.due  return with_tax(self.prices)\n\
             shop/cart.py:7  ?  in Cart.due  return with_tax(self.prices)\n\
             2 of 9 callers; limit=4 for more\n\
             those with ? are matched by name only, and may mean something else"
        );
        let definition_total = text(&reply(&[Resolution::ByName], 1));
        assert!(
            !definition_total.contains('?')
                && definition_total.contains("all are matched by name only"),
            "{definition_total}"
        );
    }

    #[test]
    fn no_caller_is_no_dead_end() {
        assert_eq!(
            text(&reply(&[], 0)),
            "shop/tax.py:1  function total: 0 callers\n\
             relation=uses also finds it as a value or a type"
        );
    }
}
