//! `references`: how a definition or a file is connected to the rest.
//!
//! The index says which files use a name. What each use stands for is worked out here, when it is
//! asked, from what single files say: `resolve`, `members` and `modules` follow scopes, types and
//! imports, and `wanted` compares the outcome with the question. Each relation takes one step, and
//! this module repeats it to the depth that was asked for.

mod callees;
mod findings;
mod implementations;
mod importing;
mod imports;
pub(crate) mod render;
mod reply;
mod request;
mod uses;
mod wanted;

use std::collections::HashSet;
use std::sync::Arc;

use xerj_api::ReplyTo;
use xerj_format::lookup::{Filter, Selector};
use xerj_proto::uses::Role;

use self::findings::{Citation, Findings, Search};
pub(crate) use self::importing::{Importer, Importing};
use self::reply::{Answer, Hit};
pub use self::request::{
    Definition, LeftOutUses, ReferenceHit, ReferencesRequest, ReferencesSummary, Relation,
    Resolution,
};
use self::wanted::Wanted;
use crate::name::Name;
use crate::path_pattern::pattern;
use crate::resolve::library::Library;
pub(crate) use crate::resolve::library::Listings;
use crate::resolve::source::{Def, Source};
use crate::scope::{Narrowing, Scope, named_file, split_location, unknown_path};
use crate::tools::def::{
    Found, {self},
};
use crate::{Corpus, Result, Tool, ToolError, checked_limit, from_one_to};

const DEFAULT_LIMIT: usize = 50;
const MAX_DEPTH: u32 = 3;
/// Past the first step, each step follows this many definitions or files at most.
const MAX_FOLLOWED: usize = 200;

/// What a step starts from.
enum Subject {
    Definitions(Wanted),
    File(Arc<Source>),
}

impl Subject {
    fn label(&self) -> String {
        match self {
            Self::Definitions(Wanted { defs, name }) => {
                defs.first().map_or_else(|| name.clone(), |def| def.symbol().qualified_name())
            }
            Self::File(source) => source.path().to_owned(),
        }
    }

    fn places(&self) -> Vec<(String, u32)> {
        let place = |def: &Def| (def.source.path().to_owned(), def.symbol().line);
        match self {
            Self::Definitions(wanted) => wanted.defs.iter().map(place).collect(),
            Self::File(source) => vec![(source.path().to_owned(), 0)],
        }
    }
}

fn is_about_files(relation: Relation) -> bool {
    matches!(relation, Relation::Importers | Relation::Imports)
}

impl Tool for ReferencesRequest {
    fn answer(&self, corpora: &[Corpus]) -> Result<ReplyTo<Self>> {
        let limit = checked_limit(self.limit, DEFAULT_LIMIT)?;
        let depth = from_one_to(MAX_DEPTH, "depth", self.depth.unwrap_or(1))?;
        let name = Name::parse(&self.name)?;
        let meant =
            Narrowing { path: self.path.as_deref(), ..Narrowing::default() }.scopes(corpora)?;
        let searched = Narrowing { exclude: self.exclude.as_deref(), ..Narrowing::default() };

        let mut found = match is_about_files(self.relation) {
            true => Vec::new(),
            false => def::definitions(&meant, &name, None)?,
        };
        // A line tells overloads apart.
        let line =
            self.path.as_deref().and_then(|path| split_location(path).1).map(|(line, _)| line);
        if found.iter().any(|found| Some(found.symbol.line) == line) {
            found.retain(|found| Some(found.symbol.line) == line);
        }
        let mut answer = Answer::default();
        let mut has_subject = false;
        for Scope { corpus, filter } in &searched.scopes(corpora)? {
            let library = Library::new(corpus);
            let subjects = if is_about_files(self.relation) {
                files_named(&library, self.name.trim(), &meant)?
            } else {
                definitions_named(&library, &name, &found, self.path.is_some(), &mut answer)
            };
            has_subject |= !subjects.is_empty();
            follow(
                &Search { library: &library, filter, limit },
                self.relation,
                subjects,
                depth,
                &mut answer,
            )?;
            library.check()?;
        }
        if is_about_files(self.relation) && !has_subject {
            return Err(unknown_path(self.name.trim(), corpora));
        }
        let mut reply = answer.into_reply(name.bare, self.relation, limit)?;
        if found.is_empty() && reply.hits.is_empty() && !is_about_files(self.relation) {
            reply.suggestions = def::suggestions(corpora, &name)?;
        }
        Ok(reply)
    }

    fn named_files(&self, corpus: &Corpus) -> Vec<String> {
        let path =
            if is_about_files(self.relation) { Some(&*self.name) } else { self.path.as_deref() };
        named_file(path, corpus)
    }

    fn summarised_files(summary: &ReferencesSummary) -> Vec<&str> {
        let others = summary.left_out.iter().filter_map(|uses| uses.definition.as_ref());
        summary.definitions.iter().chain(others).map(|definition| &*definition.path).collect()
    }
}

fn files_named(library: &Library<'_>, name: &str, meant: &[Scope<'_>]) -> Result<Vec<Subject>> {
    let scope = meant.iter().find(|scope| std::ptr::eq(scope.corpus, library.corpus));
    let (Some(scope), Some(path)) = (scope, pattern(name, library.corpus)?) else {
        return Ok(Vec::new());
    };
    let mut files =
        library.select(Selector::All, &Filter { path: Some(path), ..Filter::default() });
    files.retain(|file| scope.filter.admits_path(&file.path));
    files.dedup_by(|a, b| a.path == b.path);
    if files.len() > MAX_FOLLOWED {
        return Err(ToolError::Invalid(format!(
            "`{name}` names {} files; give one, such as {}, or a folder of up to {MAX_FOLLOWED}",
            files.len(),
            files[0].path
        )));
    }
    Ok(files.iter().filter_map(|file| library.source(file.key)).map(Subject::File).collect())
}

fn definitions_named(
    library: &Library<'_>,
    name: &Name<'_>,
    found: &[Found<'_>],
    has_path: bool,
    answer: &mut Answer,
) -> Vec<Subject> {
    let own = found.iter().filter(|found| std::ptr::eq(found.corpus, library.corpus));
    let defs = own.filter_map(|found| {
        let source = library.source(found.file.key)?;
        (found.position < source.symbols().len()).then(|| source.def(found.position))
    });
    let defs: Vec<_> = defs.collect();
    answer.definitions.extend(defs.iter().cloned());
    // What the index does not define, such as `printf`, still has uses. A wrong path or qualifier
    // for what it does define gets suggestions instead.
    let is_defined = || {
        let files = library.defining(name.bare);
        let mut sources = files.iter().filter_map(|file| library.source(file.key));
        sources.any(|source| source.named(name.bare).next().is_some())
    };
    if found.is_empty() && (has_path || is_defined()) {
        return Vec::new();
    }
    let mut names: Vec<_> = found.iter().map(|found| found.symbol.name.as_str()).collect();
    names.extend(found.is_empty().then_some(name.bare));
    names.sort_unstable();
    names.dedup();
    let wanted = |name: &str| Wanted {
        name: name.to_owned(),
        defs: defs.iter().filter(|def| def.name() == name).cloned().collect(),
    };
    names.into_iter().map(wanted).map(Subject::Definitions).collect()
}

/// Takes up to `depth` steps, each from what the one before found.
fn follow(
    search: &Search<'_>,
    relation: Relation,
    subjects: Vec<Subject>,
    depth: u32,
    answer: &mut Answer,
) -> Result<()> {
    let mut followed: HashSet<_> = subjects.iter().flat_map(Subject::places).collect();
    let mut frontier: Vec<_> = subjects.into_iter().map(|it| (it, Resolution::Resolved)).collect();
    let index = search.library.corpus.folder.docs_index();
    for step in 1..=depth {
        let mut next = Vec::new();
        for (subject, so_far) in frontier {
            // Deeper hits come last, so past the limit they would only be counted.
            if step > 1 && answer.hits.len() > search.limit * 2 {
                answer.is_cut_short = true;
                return Ok(());
            }
            xerj_proto::fault::check_cancelled()?;
            let mut found = one_step(search, relation, &subject)?;
            answer.is_cut_short |= found.is_cut_short;
            if step == 1 {
                answer.left_out.extend(found.left_out);
                answer.external.extend(found.external);
            }
            found.citations.sort_by_key(|cited| cited.resolution != Resolution::Resolved);
            for mut cited in found.citations {
                if so_far == Resolution::ByName {
                    cited.resolution = so_far;
                }
                if step < depth {
                    let onward = leads_to(search.library, relation, &cited).into_iter();
                    let new =
                        onward.filter(|it| it.places().into_iter().all(|it| followed.insert(it)));
                    next.extend(new.map(|subject| (subject, cited.resolution)));
                }
                let via = (step > 1).then(|| subject.label());
                answer.hits.push(Hit { index: index.clone(), cited, depth: step, via });
            }
        }
        answer.is_cut_short |= next.len() > MAX_FOLLOWED;
        next.truncate(MAX_FOLLOWED);
        frontier = next;
    }
    Ok(())
}

fn one_step(search: &Search<'_>, relation: Relation, subject: &Subject) -> Result<Findings> {
    match (subject, relation) {
        (Subject::File(source), Relation::Imports) => Ok(imports::imports(search, source)),
        (Subject::File(source), _) => imports::importers(search, source),
        (Subject::Definitions(wanted), Relation::Callers) => {
            uses::find(search, wanted, Some(Role::Call))
        }
        (Subject::Definitions(wanted), Relation::Callees) => callees::find(search, wanted),
        (Subject::Definitions(wanted), Relation::Implementations) => {
            implementations::find(search, wanted)
        }
        (Subject::Definitions(wanted), _) => uses::find(search, wanted, None),
    }
}

fn leads_to(library: &Library<'_>, relation: Relation, cited: &Citation) -> Vec<Subject> {
    match relation {
        Relation::Importers => vec![Subject::File(Arc::clone(&cited.source))],
        Relation::Imports => {
            let named = cited
                .imported
                .iter()
                .map(|it| library.select(Selector::Path(it), &Filter::default()));
            named
                .filter_map(|parts| library.source(parts.first()?.key))
                .map(Subject::File)
                .collect()
        }
        _ => Vec::from_iter(cited.definition().map(Wanted::one).map(Subject::Definitions)),
    }
}
