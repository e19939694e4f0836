//! The indices that a request is about, and what to offer when one is missing.

use axum::http::Method;
use itertools::Itertools;
use serde_json::Value;
use xerj_client::path_segment;
use xerj_proto::fault::{Kind, close_names};

use super::Call;
use crate::catalogue::{IndexKind, IndicesOptions, Listed, Resolved, Unresolved, View};
use crate::error::{ApiError, Result};
use crate::hints::Hint;

/// A longer body is not repeated in a hint.
const MAX_OFFERED_BODY_BYTES: usize = 64 << 10;

impl Call {
    /// The index expression of the path; all indices on a route without one.
    pub(crate) fn expression(&self) -> &str {
        self.segments.get("index").map_or("*", String::as_str)
    }

    /// Takes the parameters that say how an expression is read.
    pub(crate) fn indices_options(
        &mut self,
        mut options: IndicesOptions,
    ) -> Result<IndicesOptions> {
        options.ignore_unavailable =
            self.flag("ignore_unavailable")?.unwrap_or(options.ignore_unavailable);
        options.allow_no_indices =
            self.flag("allow_no_indices")?.unwrap_or(options.allow_no_indices);
        if let Some(states) = self.take::<String>("expand_wildcards")? {
            options.expand_wildcards(&states)?;
        }
        self.flag("ignore_throttled")?;
        Ok(options)
    }

    /// Takes `level`: whether a reply lists each index beside their sum.
    pub(crate) fn lists_indices(&mut self) -> Result<Option<bool>> {
        match self.take::<String>("level")?.as_deref() {
            None => Ok(None),
            Some("cluster") => Ok(Some(false)),
            Some("indices") => Ok(Some(true)),
            Some(other) => Err(ApiError::illegal_argument(format!(
                "[level] does not support [{other}]; use cluster or indices"
            ))),
        }
    }

    /// The indices that the path names. Takes the parameters of [`Self::indices_options`].
    pub(crate) fn indices(&mut self) -> Result<Vec<Resolved>> {
        self.indices_with(IndicesOptions::default())
    }

    /// The same, for a route with other defaults.
    pub(crate) fn indices_with(&mut self, defaults: IndicesOptions) -> Result<Vec<Resolved>> {
        let options = self.indices_options(defaults)?;
        self.resolve(&self.view(), self.expression(), options)
    }

    /// Resolves an expression from any part of the request.
    pub(crate) fn resolve(
        &self,
        view: &View,
        expression: &str,
        options: IndicesOptions,
    ) -> Result<Vec<Resolved>> {
        view.resolve_indices(expression, options).map_err(|unresolved| {
            match unresolved.fault.kind {
                Kind::INDEX_NOT_FOUND => self.index_not_found(view, &unresolved.name),
                _ => unresolved.into(),
            }
        })
    }

    /// The folders that the path names, at least one. A pattern passes over all else.
    pub(crate) fn folders(&self) -> Result<Vec<Listed>> {
        let view = self.view();
        let resolve =
            |expression: &str| view.resolve_indices(expression, IndicesOptions::default());
        let indices =
            resolve(self.expression()).map_err(|unresolved| match unresolved.fault.kind {
                Kind::INDEX_NOT_FOUND => self.folder_not_found(&view, &unresolved.name),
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
                let cure = "name a folder's index, or use _search";
                let reason = format!("code tools read whole folders, and {cause}; {cure}");
                return Err(ApiError::illegal_argument(reason).about_index(name));
            }
        }
        let folders = indices.into_iter().filter_map(|index| whole_folder(&view, index));
        let folders: Vec<_> = folders.unique_by(|listed| listed.folder.index_id).collect();
        if folders.is_empty() {
            return Err(self.folder_not_found(&view, self.expression()));
        }
        Ok(folders)
    }

    pub(crate) fn index_not_found(&self, view: &View, missing: &str) -> ApiError {
        not_found(missing, self.close_indices(view, missing))
    }

    fn folder_not_found(&self, view: &View, missing: &str) -> ApiError {
        let is_of_folders = |name: &&str| {
            let indices = view.resolve_indices(name, IndicesOptions::default()).unwrap_or_default();
            let is_files = |index: &Resolved| matches!(index.kind, IndexKind::Folder(_));
            indices.iter().all(|index| is_files(index) && index.filters.is_none())
        };
        not_found(missing, self.hint(missing, view.names().filter(is_of_folders).collect()))
    }

    /// Offers this request again, on the index or alias that was most likely meant.
    pub(crate) fn close_indices(&self, view: &View, missing: &str) -> Hint {
        let is_shown = |name: &&str| missing.starts_with('.') || !view.is_hidden(name);
        self.hint(missing, view.names().filter(is_shown).collect())
    }

    fn hint(&self, missing: &str, names: Vec<&str>) -> Hint {
        let mut candidates =
            close_names(missing.trim_end_matches(['*', '-']), names.iter().copied());
        let reason = match candidates.first() {
            Some(closest) => format!("did you mean [{closest}]?"),
            None if names.is_empty() && !self.scope.is_whole() => {
                "there is none that this key reaches".to_owned()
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
                .unwrap_or_else(|| (format!("GET /{}", path_segment(closest)), None)),
            None => ("GET /_autoindex".into(), None),
        };
        let mut hint = Hint::new("unknown_index", reason, request, body);
        hint.candidates = Some(candidates.into_iter().map(String::from).collect());
        hint
    }

    /// This request with another name in its path. A guess is never offered for deletion.
    fn repeated_on(&self, name: &str, missing: &str) -> Option<(String, Option<Value>)> {
        let deletes =
            self.method == Method::DELETE || self.uri.path().ends_with("/_delete_by_query");
        if deletes || self.body.len() > MAX_OFFERED_BODY_BYTES {
            return None;
        }
        let expression = self.segments.get("index")?;
        let mut items: Vec<_> = if expression == missing {
            vec![missing]
        } else {
            expression.split(',').map(str::trim).collect()
        };
        *items.iter_mut().find(|item| **item == missing)? = name;
        let corrected = path_segment(&items.join(","));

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

/// A dataset stands for its folder only if the view has that too.
fn whole_folder(view: &View, index: Resolved) -> Option<Listed> {
    let owner = index.kind.folder().filter(|_| index.filters.is_none())?;
    view.folder(&owner.folder.prefix).cloned()
}

fn not_found(missing: &str, hint: Hint) -> ApiError {
    let mut unresolved = Unresolved::missing(missing);
    unresolved.fault.reason += &format!("; {}", hint.reason);
    ApiError::from(unresolved).with_hint(hint)
}
