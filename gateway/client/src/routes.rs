//! The node's routes as typed calls.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xerj_api::{
    CodeRequest, CreateKey, CreatedKey, FolderList, FolderStatus, Health, KeyInfo, KeyList,
    Pipeline, Relayed, ReplyTo, RevokeKeys, RevokedKeys, SkippedFiles, StartRun,
};

use crate::http::REQUEST_TIMEOUT;
use crate::{Client, Error, Method, Result, path_segment};

const KEYS: &str = "/_security/api_key";

/// How long after its wait a long poll counts as unanswered.
const POLL_GRACE: Duration = Duration::from_secs(20);

impl Client {
    /// Starts a run, or joins the one under way. A dry run returns when it has ended.
    pub fn start_run(&self, request: &StartRun) -> Result<FolderStatus> {
        let timeout = (!request.dry_run).then_some(REQUEST_TIMEOUT);
        let body = to_json(request);
        self.parse(&self.send_within(timeout, Method::POST, "/_autoindex", Some(&body))?)
    }

    /// Makes one of the indexer's calls. Without a timeout, it waits for as long as the node's backend does.
    pub fn relay(
        &self,
        call: &str,
        request: &Relayed,
        timeout: Option<Duration>,
    ) -> Result<Relayed> {
        let path = format!("/_relay/{}", path_segment(call));
        self.parse(&self.send_within(timeout, Method::POST, &path, Some(&to_json(request)))?)
    }

    /// Every folder that the node knows.
    pub fn folders(&self) -> Result<Vec<FolderStatus>> {
        Ok(self.get::<FolderList>("/_autoindex")?.folders)
    }

    /// A folder's status, as soon as its run has ended or `wait` has passed.
    pub fn folder_status(&self, prefix: &str, wait: Duration) -> Result<FolderStatus> {
        let path = format!("{}?wait_ms={}", folder_path(prefix), wait.as_millis());
        self.parse(&self.send_within(Some(wait + POLL_GRACE), Method::GET, &path, None)?)
    }

    /// Stops a run and keeps its work.
    pub fn cancel_run(&self, prefix: &str) -> Result<FolderStatus> {
        let path = format!("{}/_cancel", folder_path(prefix));
        self.parse(&self.send(Method::POST, &path, Some("{}"))?)
    }

    /// Has the node forget a prefix and its indices.
    pub fn remove_folder(&self, prefix: &str) -> Result<()> {
        self.send(Method::DELETE, &folder_path(prefix), None).map(drop)
    }

    /// The first `size` files of a folder that are not indexed, or not in full.
    pub fn skipped_files(&self, prefix: &str, size: usize) -> Result<SkippedFiles> {
        self.get(&format!("{}/skipped?size={size}", folder_path(prefix)))
    }

    /// The stages and their processes.
    pub fn pipeline(&self) -> Result<Pipeline> {
        self.get("/_pipeline")
    }

    /// The node's health.
    pub fn health(&self) -> Result<Health> {
        self.get("/_cluster/health")
    }

    /// Runs an Elasticsearch search, and returns the reply's JSON as the node wrote it.
    pub fn search(&self, index: &str, body: &serde_json::Value) -> Result<String> {
        let path = format!("/{}/_search", path_segment(index));
        self.send(Method::POST, &path, Some(&to_json(body)))
    }

    /// The mapping of each index that an expression names, as `_mapping` gives them.
    pub fn mappings(&self, index: &str) -> Result<serde_json::Value> {
        self.get(&format!("/{}/_mapping", path_segment(index)))
    }

    /// Asks a code tool.
    pub fn ask<R: CodeRequest>(&self, index: &str, request: &R) -> Result<ReplyTo<R>> {
        let path = format!("/{}/_{}", path_segment(index), R::NAME);
        self.parse(&self.send(Method::POST, &path, Some(&to_json(request)))?)
    }

    /// Makes a key. The reply is the only time that its secret is told.
    pub fn create_key(&self, request: &CreateKey) -> Result<CreatedKey> {
        self.parse(&self.send(Method::POST, KEYS, Some(&to_json(request)))?)
    }

    /// Every key but the one in `admin.key`, the oldest first.
    pub fn keys(&self) -> Result<Vec<KeyInfo>> {
        Ok(self.get::<KeyList>(KEYS)?.api_keys)
    }

    /// Ends keys for good.
    pub fn revoke_keys(&self, request: &RevokeKeys) -> Result<RevokedKeys> {
        self.parse(&self.send(Method::DELETE, KEYS, Some(&to_json(request)))?)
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
    format!("/_autoindex/{}", path_segment(prefix))
}

fn to_json(request: &impl Serialize) -> String {
    serde_json::to_string(request).expect("requests are plain data with string keys")
}
