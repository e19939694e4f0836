//! Resolves the indices that a request names, and suggests alternatives for a missing one.

use axum::http::Method;
use itertools::Itertools;
use serde_json::Value;
use xerj_client::encode_path_segment;
use xerj_proto::fault::{FaultKind, similar_names};

use super::ApiCall;
use crate::catalogue::{
    CatalogueView, FolderHandle, IndexKind, IndicesOptions, ResolveError, ResolvedIndex,
};
use crate::error::{ApiError, Result};
use crate::hints::Hint;

/// The maximum size of a request body that a hint repeats.
const MAX_SUGGESTED_BODY_BYTES: usize = 64 << 10;

impl ApiCall {
    /// Returns the index expression in the path, or `*` if the route has none.
    pub(crate) fn expression(&self) -> &str {
        self.path_params.get("index").map_or("*", String::as_str)
    }

    /// Takes the URL parameters that control how an index expression is resolved. `options`
    /// supplies their defaults.
    pub(crate) fn indices_options(
        &mut self,
        mut options: IndicesOptions,
    ) -> Result<IndicesOptions> {
        options.ignore_unavailable =
            self.take_flag("ignore_unavailable")?.unwrap_or(options.ignore_unavailable);
        options.allow_no_indices =
            self.take_flag("allow_no_indices")?.unwrap_or(options.allow_no_indices);
        if let Some(states) = self.take_param::<String>("expand_wildcards")? {
            options.expand_wildcards(&states)?;
        }
        self.take_flag("ignore_throttled")?;
        Ok(options)
    }

    /// Takes the `level` parameter, and returns whether the reply should list each index as well as
    /// the totals.
    pub(crate) fn lists_indices(&mut self) -> Result<Option<bool>> {
        match self.take_param::<String>("level")?.as_deref() {
            None => Ok(None),
            Some("cluster") => Ok(Some(false)),
            Some("indices") => Ok(Some(true)),
            Some(other) => Err(ApiError::illegal_argument(format!(
                "[level] does not support [{other}]; use cluster or indices"
            ))),
        }
    }

    /// Resolves the index expression in the path. This takes the URL parameters that
    /// [`Self::indices_options`] reads.
    pub(crate) fn indices(&mut self) -> Result<Vec<ResolvedIndex>> {
        self.indices_with(IndicesOptions::default())
    }

    /// Works like [`Self::indices`], but with different default options.
    pub(crate) fn indices_with(&mut self, defaults: IndicesOptions) -> Result<Vec<ResolvedIndex>> {
        let options = self.indices_options(defaults)?;
        self.resolve(&self.view(), self.expression(), options)
    }

    /// Resolves any index expression. The error for a missing index includes a suggestion.
    pub(crate) fn resolve(
        &self,
        view: &CatalogueView,
        expression: &str,
        options: IndicesOptions,
    ) -> Result<Vec<ResolvedIndex>> {
        view.resolve_indices(expression, options).map_err(|unresolved| {
            match unresolved.fault.kind {
                FaultKind::INDEX_NOT_FOUND => self.index_not_found(view, &unresolved.name),
                _ => unresolved.into(),
            }
        })
    }

    /// Returns the folders that the path names, for a code tool, and fails if there are none.
    /// Patterns skip mapped indices and filtered aliases, but naming one of those is an error.
    pub(crate) fn folders(&self) -> Result<Vec<FolderHandle>> {
        let view = self.view();
        let resolve =
            |expression: &str| view.resolve_indices(expression, IndicesOptions::default());
        let indices =
            resolve(self.expression()).map_err(|unresolved| match unresolved.fault.kind {
                FaultKind::INDEX_NOT_FOUND => self.folder_not_found(&view, &unresolved.name),
                _ => unresolved.into(),
            })?;
        let is_plain = |item: &&str| !item.contains('*') && item.trim() != "_all";
        for name in self.expression().split(',').filter(is_plain) {
            for index in resolve(name).unwrap_or_default() {
                let cause = match (&index.kind, &index.filters) {
                    (IndexKind::Folder(_) | IndexKind::Dataset(_), None) => continue,
                    (IndexKind::Folder(_) | IndexKind::Dataset(_), Some(_)) => {
                        format!("the alias [{name}] has a filter")
                    }
                    (IndexKind::Mapped(_), _) => {
                        format!("[{}] holds documents, not a folder's files", index.name)
                    }
                };
                let remedy = "name a folder's index, or use _search";
                let reason = format!("code tools read whole folders, and {cause}; {remedy}");
                return Err(ApiError::illegal_argument(reason).about_index(name));
            }
        }
        let folders = indices.into_iter().filter_map(|index| whole_folder(&view, index));
        let folders: Vec<_> = folders.unique_by(|handle| handle.folder.index_id).collect();
        if folders.is_empty() {
            return Err(self.folder_not_found(&view, self.expression()));
        }
        Ok(folders)
    }

    /// Builds the error for a missing index, with a hint on the names that resemble it.
    pub(crate) fn index_not_found(&self, view: &CatalogueView, missing: &str) -> ApiError {
        not_found(missing, self.similar_index_hint(view, missing))
    }

    /// Builds the error for a missing folder, with a hint that suggests only folders.
    fn folder_not_found(&self, view: &CatalogueView, missing: &str) -> ApiError {
        let names_only_folders = |name: &&str| {
            let indices = view.resolve_indices(name, IndicesOptions::default()).unwrap_or_default();
            let is_file_view = |index: &ResolvedIndex| matches!(index.kind, IndexKind::Folder(_));
            indices.iter().all(|index| is_file_view(index) && index.filters.is_none())
        };
        not_found(missing, self.hint(missing, view.names().filter(names_only_folders).collect()))
    }

    /// Builds a hint that repeats this request on the index or alias that was most likely meant.
    pub(crate) fn similar_index_hint(&self, view: &CatalogueView, missing: &str) -> Hint {
        let is_shown = |name: &&str| missing.starts_with('.') || !view.is_hidden(name);
        self.hint(missing, view.names().filter(is_shown).collect())
    }

    /// Builds the `unknown_index` hint, and chooses its suggestions from `names`.
    fn hint(&self, missing: &str, names: Vec<&str>) -> Hint {
        let mut candidates =
            similar_names(missing.trim_end_matches(['*', '-']), names.iter().copied());
        let reason = match candidates.first() {
            Some(closest) => format!("did you mean [{closest}]?"),
            None if names.is_empty() && !self.scope.covers_all_indices() => {
                "this key has access to no index".to_owned()
            }
            None if names.is_empty() => {
                "nothing is indexed yet: run `xerj autoindex FOLDER`".to_owned()
            }
            None => {
                candidates = names.into_iter().take(10).collect();
                format!("there are [{}]", candidates.join(", "))
            }
        };
        let (request, body) = match candidates.first() {
            Some(closest) => self
                .repeated_on(closest, missing)
                .unwrap_or_else(|| (format!("GET /{}", encode_path_segment(closest)), None)),
            None => ("GET /_autoindex".into(), None),
        };
        let mut hint = Hint::new("unknown_index", reason, request, body);
        hint.candidates = Some(candidates.into_iter().map(String::from).collect());
        hint
    }

    /// Returns this request's method, URL and body with `missing` replaced by `name`. Returns
    /// `None` for a deletion, which is never suggested on a guessed name, and for a large body.
    fn repeated_on(&self, name: &str, missing: &str) -> Option<(String, Option<Value>)> {
        let deletes =
            self.method == Method::DELETE || self.uri.path().ends_with("/_delete_by_query");
        if deletes || self.body.len() > MAX_SUGGESTED_BODY_BYTES {
            return None;
        }
        let expression = self.path_params.get("index")?;
        let mut items: Vec<_> = if expression == missing {
            vec![missing]
        } else {
            expression.split(',').map(str::trim).collect()
        };
        *items.iter_mut().find(|item| **item == missing)? = name;
        let corrected = encode_path_segment(&items.join(","));

        let mut segments: Vec<_> = self.uri.path().split('/').collect();
        // Under `/_cat` and `/_cluster` the expression comes last, and elsewhere first.
        let position = if self.uri.path().starts_with("/_c") { segments.len() - 1 } else { 1 };
        *segments.get_mut(position)? = &corrected;
        let query = self.uri.query().map(|query| format!("?{query}")).unwrap_or_default();

        let is_in_url = query.contains("source_content_type=");
        let body = (!self.body.is_empty() && !is_in_url).then(|| {
            serde_json::from_slice(&self.body)
                .unwrap_or_else(|_| String::from_utf8_lossy(&self.body).into())
        });
        Some((format!("{} {}{query}", self.method, segments.join("/")), body))
    }
}

/// Returns the folder that an unfiltered index belongs to. A dataset stands for its folder only if
/// the view includes the folder too.
fn whole_folder(view: &CatalogueView, index: ResolvedIndex) -> Option<FolderHandle> {
    let owner = index.kind.folder().filter(|_| index.filters.is_none())?;
    view.folder(&owner.folder.prefix).cloned()
}

fn not_found(missing: &str, hint: Hint) -> ApiError {
    let mut unresolved = ResolveError::missing(missing);
    unresolved.fault.reason += &format!("; {}", hint.reason);
    ApiError::from(unresolved).with_hint(hint)
}
