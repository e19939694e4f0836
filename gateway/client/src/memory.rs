//! The routes of memories and brains. Each returns the reply's JSON as the node wrote it.

use serde_json::Value;

use crate::{Client, Method, Result, path_segment};

impl Client {
    /// Stores a memory. `request` is a [`xerj_api::StoreRequest`].
    pub fn store_memory(&self, namespace: &str, request: &Value) -> Result<String> {
        let path = format!("/_memory/{}", path_segment(namespace));
        self.send(Method::POST, &path, Some(&request.to_string()))
    }

    /// Recalls memories. `request` is a [`xerj_api::RecallRequest`].
    pub fn recall(&self, namespace: &str, request: &Value) -> Result<String> {
        let path = format!("/_memory/{}/_recall", path_segment(namespace));
        self.send(Method::POST, &path, Some(&request.to_string()))
    }

    /// Makes a link.
    pub fn link(&self, brain: &str, request: &Value) -> Result<String> {
        let path = format!("/_graph/{}/link", path_segment(brain));
        self.send(Method::POST, &path, Some(&request.to_string()))
    }

    /// Retires a link.
    pub fn unlink(&self, brain: &str, edge_id: &str, parameters: &Value) -> Result<String> {
        let route = format!("link/{}", path_segment(edge_id));
        self.send(Method::DELETE, &graph_url(brain, &route, parameters), None)
    }

    /// The links around a node.
    pub fn ego(&self, brain: &str, parameters: &Value) -> Result<String> {
        self.send(Method::GET, &graph_url(brain, "ego", parameters), None)
    }

    /// What a brain holds.
    pub fn overview(&self, brain: &str, parameters: &Value) -> Result<String> {
        self.send(Method::GET, &graph_url(brain, "overview", parameters), None)
    }
}

/// The members of `parameters` become those of the URL. An empty list is none.
fn graph_url(brain: &str, route: &str, parameters: &Value) -> String {
    let members = parameters.as_object().into_iter().flatten();
    let given = members.filter(|(_, value)| value.as_array().is_none_or(|list| !list.is_empty()));
    let pairs: Vec<_> =
        given.map(|(name, value)| format!("{name}={}", path_segment(&spelt(value)))).collect();
    format!("/_graph/{}/{route}?{}", path_segment(brain), pairs.join("&"))
}

fn spelt(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(spelt).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
