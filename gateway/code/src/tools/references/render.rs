//! Renders the reply of `references`: the counts and the definition, one line for each resolved
//! hit, and then one line for each file with possible hits.

use itertools::Itertools;
use xerj_api::{Cites, ReplyTo};
use xerj_proto::path::folder_of;

use super::render_chains::render_chains;
use super::render_tests::render_tests;
use crate::render::audience::bytes_for_hits;
use crate::render::excerpt::clip_around;
use crate::render::index_status::{AnswerBasis, SearchedFolders};
use crate::render::listing::{self, columns, shorten};
use crate::render::{Audience, Render, RenderedReply, count, printed_size};
use crate::tools::references::{
    Definition, LeftOutReason, LeftOutUses, ReferenceHit, ReferencesRequest, ReferencesSummary,
    Relation, Resolution,
};

const MAX_DEFINITIONS: usize = 4;
const MAX_OVERLOADS: usize = 10;
const MAX_LEFT_OUT: usize = 3;
const MAX_EXTERNAL: usize = 20;
/// The maximum number of possible hits that are folded into one line.
const MAX_FOLDED: usize = 12;

impl Render for ReferencesRequest {
    fn render(&self, reply: &ReplyTo<Self>, audience: Audience) -> RenderedReply {
        if let Some(end) = &self.to {
            return render_chains(self, end, reply, audience);
        }
        let folders = SearchedFolders::new(&reply.indices);
        let is_guess = |hit: &ReferenceHit| hit.resolution == Resolution::ByName;
        // If every hit is a guess, marking each one would add nothing.
        let marks_guesses = !reply.hits.iter().all(is_guess);

        let mut body = heading(self, reply, audience);
        let mut notes = Vec::from_iter(reply.hits.iter().any(is_guess).then(|| {
            let which = if marks_guesses { "those with ? are" } else { "all are" };
            let reason = if self.relation == Relation::Tests {
                "only possible: they use its class, or reach it through an interface or by name"
            } else {
                "matched by name only, and may mean something else"
            };
            format!("{which} {reason}")
        }));
        notes.extend(left_out_note(self, &reply.summary.left_out, folders));
        notes.extend(external_note(&reply.summary.external));
        notes.extend(subtypes_note(self, reply, audience));
        let has_nothing_to_offer = reply.hits.is_empty() && reply.suggestions.is_empty();
        notes.extend(has_nothing_to_offer.then(|| empty_result_hint(self.relation, audience)));
        notes.extend(listing::suggestions(reply));
        notes.extend(folders.notes(AnswerBasis::AllDefinitions));

        if self.relation == Relation::Tests {
            return render_tests(self, reply, RenderedReply { body, notes }, audience);
        }
        let is_foldable = |hit: &ReferenceHit| {
            is_guess(hit) && matches!(self.relation, Relation::Uses | Relation::Callers)
        };
        let runs = reply.hits.chunk_by(|left, right| {
            is_foldable(left)
                && is_foldable(right)
                && left.file() == right.file()
                && left.via == right.via
        });
        let groups: Vec<_> = runs.flat_map(|run| run.chunks(MAX_FOLDED)).collect();
        let line = |group: &&[ReferenceHit]| {
            let hit = &group[0];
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
                imported_column(&hit.imported),
                folded_column(group),
            ])]
        };
        let budget = listing::budget(self.limit, audience);
        let available = bytes_for_hits(budget, &notes).saturating_sub(printed_size(&body));
        let (lines, shown_groups) = listing::fit(groups.iter().map(line), available);
        let shown = groups[..shown_groups].iter().map(|group| group.len()).sum();
        body.extend(lines);
        let more = listing::more_hint(reply, shown, budget, audience);
        if !more.is_empty() {
            notes.insert(0, listing::totals(reply, shown, noun(self.relation)) + &more);
        }
        RenderedReply { body, notes }
    }
}

/// Names the file that a line imports, or the directory if it imports a whole package.
fn imported_column(files: &[String]) -> Option<String> {
    let is_package = files.len() > 1 && files.iter().all(|file| file.ends_with(".go"));
    let first = files.first()?;
    Some(if is_package {
        format!("-> {}/", shorten(folder_of(first)))
    } else {
        format!("-> {}", shorten(first))
    })
}

/// Lists the lines of the hits after the first, each with its definition if that is another one.
fn folded_column(group: &[ReferenceHit]) -> Option<String> {
    let mut others = group.iter().tuple_windows().map(|(previous, hit)| match &hit.symbol {
        Some(symbol) if hit.symbol != previous.symbol => {
            format!("{} in {}", hit.line, shorten(symbol))
        }
        _ => hit.line.to_string(),
    });
    (group.len() > 1).then(|| format!("(also at {})", others.join(", ")))
}

fn noun(relation: Relation) -> &'static str {
    match relation {
        Relation::Uses => "use",
        Relation::Callers => "caller",
        Relation::Callees => "callee",
        Relation::Implementations => "implementation",
        Relation::Importers => "importer",
        Relation::Imports => "import",
        Relation::Tests => "test",
    }
}

/// Returns the last component of a qualified name.
pub(super) fn unqualified(name: &str) -> &str {
    name.trim_end_matches("()").rsplit(['.', ':', '#']).next().unwrap_or(name)
}

/// Renders the lines that say what the hits refer to and how many there are.
fn heading(
    request: &ReferencesRequest,
    reply: &ReplyTo<ReferencesRequest>,
    audience: Audience,
) -> Vec<String> {
    let ReferencesSummary { definitions, definition_count, resolved, within, .. } = &reply.summary;
    let at_least = if reply.total_is_lower_bound { "at least " } else { "" };
    let split = format!("{resolved} resolved, {} possible", reply.total.saturating_sub(*resolved));
    let within = within.as_ref().map(|path| format!(" in {}", shorten(path))).unwrap_or_default();
    let total =
        format!("{split}: {at_least}{}{within}", count(reply.total, noun(request.relation)));
    let name = shorten(&request.name);
    let folders = SearchedFolders::new(&reply.indices);
    match &definitions[..] {
        _ if matches!(request.relation, Relation::Importers | Relation::Imports) => {
            let path = folders.display_path(&request.name);
            vec![format!("{total} of {}", shorten(path))]
        }
        [] => vec![format!("{total} of `{name}`, which has no definition here")],
        [only @ Definition { line, name, kind, .. }] if *definition_count <= 1 => {
            let path = folders.path(only);
            vec![format!("{total} of {kind} {} at {path}:{line}", shorten(name))]
        }
        several => {
            let definition_total =
                count((*definition_count).max(several.len() as u64), "definition");
            let mut first_line = format!("{total} of {definition_total} of `{name}`");
            // A function and its prototypes are the same thing, so they offer no choice.
            let choices = several.iter().filter(|definition| definition.kind != "prototype");
            let has_choice = choices.clone().count() > 1;
            let are_overloads =
                has_choice && choices.map(|choice| (&choice.path, &choice.name)).all_equal();
            if are_overloads {
                first_line += &format!("; {} picks one", audience.argument("path", "FILE:LINE"));
            } else if has_choice {
                first_line += &format!("; {} or a qualified name picks one", audience.name("path"));
            }
            let cite = |definition @ Definition { line, name, kind, text, .. }: &Definition| {
                let path = folders.path(definition);
                if are_overloads {
                    format!("{path}:{line}  {}", clip_around(text, 0, audience.line_width()))
                } else {
                    format!("{path}:{line}  {kind} {}", shorten(name))
                }
            };
            let shown = if are_overloads { MAX_OVERLOADS } else { MAX_DEFINITIONS };
            [first_line].into_iter().chain(several.iter().take(shown).map(cite)).collect()
        }
    }
}

/// Returns the note that a type's indirect subtypes are not listed, unless they were asked for.
fn subtypes_note(
    request: &ReferencesRequest,
    reply: &ReplyTo<ReferencesRequest>,
    audience: Audience,
) -> Option<String> {
    // A Go type implements an interface directly or not at all, and a Rust type has no subtypes.
    let has_hierarchy = |definition: &Definition| {
        ["class", "interface"].contains(&definition.kind.as_str())
            && !definition.path.ends_with(".go")
    };
    let is_shallow = request.relation == Relation::Implementations && request.depth.is_none();
    (is_shallow && !reply.hits.is_empty() && reply.summary.definitions.iter().any(has_hierarchy))
        .then(|| format!("{} also lists indirect subtypes", audience.argument("depth", "3")))
}

/// Returns the note about uses that refer to something else of the same name.
fn left_out_note(
    request: &ReferencesRequest,
    groups: &[LeftOutUses],
    folders: SearchedFolders<'_>,
) -> Option<String> {
    let total: u64 = groups.iter().map(|group| group.count).sum();
    let (others, reasons): (Vec<_>, Vec<_>) =
        groups.iter().partition(|group| group.reason == LeftOutReason::OtherDefinition);
    let definitions = others.iter().filter_map(|group| group.definition.as_ref());
    let locations = definitions
        .take(MAX_LEFT_OUT)
        .map(|definition| format!("{}:{}", folders.path(definition), definition.line));
    let more = (others.len() > MAX_LEFT_OUT).then(|| "…".to_owned());
    let reasons = reasons.iter().map(|group| {
        let reason = match group.reason {
            LeftOutReason::OtherDefinition | LeftOutReason::External => "local or external",
            LeftOutReason::OtherReceiver => "on another type",
            LeftOutReason::ArgumentCount => "with other arguments",
            LeftOutReason::NotVisible => "where it is not visible",
            LeftOutReason::OtherLanguage => "in another language",
        };
        format!("{} {reason}", group.count)
    });
    let details = locations.chain(more).chain(reasons).join(", ");
    let uses = count(total, if request.relation == Relation::Callers { "call" } else { "use" });
    let name = shorten(unqualified(&request.name));
    (total > 0).then(|| format!("{uses} of another `{name}` left out ({details})"))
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
        Relation::Tests => format!(
            "tests that reach it through a command, a request or reflection are not found; {} \
             shows how it is used",
            audience.argument("relation", "uses")
        ),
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
        reply.summary.resolved =
            resolutions.iter().filter(|resolution| **resolution == Resolution::Resolved).count()
                as u64;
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
        reply.summary.left_out = vec![LeftOutUses {
            definition: Some(definition("shop/stats.py")),
            count: 1,
            ..LeftOutUses::default()
        }];
        assert_eq!(
            text(&reply),
            "1 resolved, 0 possible: 1 caller of function total at shop/tax.py:1\n\
             shop/cart.py:7  in Cart.due  return with_tax(self.prices)\n\
             1 call of another `total` left out (shop/stats.py:1)"
        );
    }

    #[test]
    fn guesses_are_folded_and_marked_only_among_certain_hits() {
        let mut mixed = reply(&[Resolution::Resolved, Resolution::ByName, Resolution::ByName], 9);
        mixed.hits[2].line = 20;
        mixed.hits[2].symbol = Some("Cart.pay".into());
        mixed.summary.definitions.push(definition("shop/stats.py"));
        assert_eq!(
            text(&mixed),
            "1 resolved, 8 possible: 9 callers of 2 definitions of `total`; path or a qualified name \
             picks one\nshop/tax.py:1  function total\nshop/stats.py:1  function total\n\
             shop/cart.py:7  in Cart.due  return with_tax(self.prices)\n\
             shop/cart.py:7  ?  in Cart.due  return with_tax(self.prices)  (also at 20 in Cart.pay)\n\
             3 of 9 callers; limit=6 for more\n\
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
            "0 resolved, 0 possible: 0 callers of function total at shop/tax.py:1\n\
             relation=uses also finds it as a value or a type"
        );
    }
}
