//! Provides the node's routes as typed methods of [`Client`].

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xerj_api::{
    CodeRequest, CreateKey, CreatedKey, FolderList, FolderStatus, Health, KeyInfo, KeyList,
    Pipeline, RelayMessage, ReplyTo, RevokeKeys, RevokedKeys, SkippedFiles, StartRun,
};

use crate::http::REQUEST_TIMEOUT;
use crate::{Client, Error, Method, Result, encode_path_segment};

const API_KEY_ROUTE: &str = "/_security/api_key";

/// The time that a long poll may take beyond its requested wait before it times out.
const POLL_GRACE: Duration = Duration::from_secs(20);

impl Client {
    /// Starts an indexing run, or joins the one in progress. A dry run returns only when it has
    /// ended.
    pub fn start_run(&self, request: &StartRun) -> Result<FolderStatus> {
        let timeout = (!request.dry_run).then_some(REQUEST_TIMEOUT);
        let body = to_json(request);
        self.parse(&self.send_with_timeout(timeout, Method::POST, "/_autoindex", Some(&body))?)
    }

    /// Forwards one of the indexer's gRPC calls to the node, for `xerj autoindex --push`. Without a
    /// timeout, it waits for as long as the node waits for its backend.
    pub fn relay(
        &self,
        call: &str,
        request: &RelayMessage,
        timeout: Option<Duration>,
    ) -> Result<RelayMessage> {
        let path = format!("/_relay/{}", encode_path_segment(call));
        self.parse(&self.send_with_timeout(
            timeout,
            Method::POST,
            &path,
            Some(&to_json(request)),
        )?)
    }

    /// Returns the status of every folder that the node knows.
    pub fn folders(&self) -> Result<Vec<FolderStatus>> {
        Ok(self.get::<FolderList>("/_autoindex")?.folders)
    }

    /// Returns a folder's status as soon as its run has ended or `wait` has passed.
    pub fn folder_status(&self, prefix: &str, wait: Duration) -> Result<FolderStatus> {
        let path = format!("{}?wait_ms={}", folder_path(prefix), wait.as_millis());
        self.parse(&self.send_with_timeout(Some(wait + POLL_GRACE), Method::GET, &path, None)?)
    }

    /// Cancels a run. The files that it has indexed so far are kept.
    pub fn cancel_run(&self, prefix: &str) -> Result<FolderStatus> {
        let path = format!("{}/_cancel", folder_path(prefix));
        self.parse(&self.send(Method::POST, &path, Some("{}"))?)
    }

    /// Removes the folder with this prefix, and its indices, from the node.
    pub fn remove_folder(&self, prefix: &str) -> Result<()> {
        self.send(Method::DELETE, &folder_path(prefix), None).map(drop)
    }

    /// Returns the first `size` files of a folder that are not indexed, or are only partly indexed.
    pub fn skipped_files(&self, prefix: &str, size: usize) -> Result<SkippedFiles> {
        self.get(&format!("{}/skipped?size={size}", folder_path(prefix)))
    }

    /// Returns the state of the node's stages and their processes.
    pub fn pipeline(&self) -> Result<Pipeline> {
        self.get("/_pipeline")
    }

    /// Returns the node's health.
    pub fn health(&self) -> Result<Health> {
        self.get("/_cluster/health")
    }

    /// Runs an Elasticsearch search, and returns the reply's JSON as the node wrote it.
    pub fn search(&self, index: &str, body: &serde_json::Value) -> Result<String> {
        let path = format!("/{}/_search", encode_path_segment(index));
        self.send(Method::POST, &path, Some(&to_json(body)))
    }

    /// Returns the mapping of each index that an expression matches, in the format of `_mapping`.
    pub fn mappings(&self, index: &str) -> Result<serde_json::Value> {
        self.get(&format!("/{}/_mapping", encode_path_segment(index)))
    }

    /// Sends a request to a code tool, such as `grep` or `find`.
    pub fn call_tool<R: CodeRequest>(&self, index: &str, request: &R) -> Result<ReplyTo<R>> {
        let path = format!("/{}/_{}", encode_path_segment(index), R::NAME);
        self.parse(&self.send(Method::POST, &path, Some(&to_json(request)))?)
    }

    /// Creates an API key. Its secret appears in this reply only.
    pub fn create_key(&self, request: &CreateKey) -> Result<CreatedKey> {
        self.parse(&self.send(Method::POST, API_KEY_ROUTE, Some(&to_json(request)))?)
    }

    /// Returns every API key except the one in `admin.key`, oldest first.
    pub fn keys(&self) -> Result<Vec<KeyInfo>> {
        Ok(self.get::<KeyList>(API_KEY_ROUTE)?.api_keys)
    }

    /// Revokes API keys permanently.
    pub fn revoke_keys(&self, request: &RevokeKeys) -> Result<RevokedKeys> {
        self.parse(&self.send(Method::DELETE, API_KEY_ROUTE, Some(&to_json(request)))?)
    }

    fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.parse(&self.send(Method::GET, path, None)?)
    }

    fn parse<T: DeserializeOwned>(&self, body: &str) -> Result<T> {
        serde_json::from_str(body).map_err(|cause| Error::NotANode {
            url: self.url().to_owned(),
            problem: cause.to_string(),
        })
    }
}

fn folder_path(prefix: &str) -> String {
    format!("/_autoindex/{}", encode_path_segment(prefix))
}

fn to_json(request: &impl Serialize) -> String {
    serde_json::to_string(request).expect("requests are plain data with string keys")
}
