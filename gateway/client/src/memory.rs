//! Calls the routes for memories and for brains, which are graphs of links between memories or
//! files.
//!
//! Each method returns the node's JSON reply unchanged.

use serde_json::Value;

use crate::{Client, Method, Result, encode_path_segment};

impl Client {
    /// Stores a memory. `request` is a [`xerj_api::StoreRequest`].
    pub fn store_memory(&self, namespace: &str, request: &Value) -> Result<String> {
        let path = format!("/_memory/{}", encode_path_segment(namespace));
        self.send(Method::POST, &path, Some(&request.to_string()))
    }

    /// Recalls memories. `request` is a [`xerj_api::RecallRequest`].
    pub fn recall(&self, namespace: &str, request: &Value) -> Result<String> {
        let path = format!("/_memory/{}/_recall", encode_path_segment(namespace));
        self.send(Method::POST, &path, Some(&request.to_string()))
    }

    /// Creates a link in a brain.
    pub fn link(&self, brain: &str, request: &Value) -> Result<String> {
        let path = format!("/_graph/{}/link", encode_path_segment(brain));
        self.send(Method::POST, &path, Some(&request.to_string()))
    }

    /// Marks a link as no longer valid. The link remains visible to queries about earlier times.
    pub fn unlink(&self, brain: &str, edge_id: &str, parameters: &Value) -> Result<String> {
        let route = format!("link/{}", encode_path_segment(edge_id));
        self.send(Method::DELETE, &graph_url(brain, &route, parameters), None)
    }

    /// Returns the links around one vertex of a brain's graph, which is known as its ego network.
    pub fn ego(&self, brain: &str, parameters: &Value) -> Result<String> {
        self.send(Method::GET, &graph_url(brain, "ego", parameters), None)
    }

    /// Returns a summary of a brain's links.
    pub fn overview(&self, brain: &str, parameters: &Value) -> Result<String> {
        self.send(Method::GET, &graph_url(brain, "overview", parameters), None)
    }
}

/// Builds the URL of a graph route. The members of `parameters` become its query string, except for
/// empty lists.
fn graph_url(brain: &str, route: &str, parameters: &Value) -> String {
    let members = parameters.as_object().into_iter().flatten();
    let given = members.filter(|(_, value)| value.as_array().is_none_or(|list| !list.is_empty()));
    let pairs: Vec<_> = given
        .map(|(name, value)| format!("{name}={}", encode_path_segment(&to_query_value(value))))
        .collect();
    format!("/_graph/{}/{route}?{}", encode_path_segment(brain), pairs.join("&"))
}

/// Formats a JSON value for a query string. The items of a list are joined with commas.
fn to_query_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(to_query_value).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
