//! Defines the error of a tool call.

/// A failed tool call. The text is returned in a result with `isError`, so that the agent can read
/// it and act on it.
#[derive(Debug)]
pub(crate) struct ToolError(pub(crate) String);

impl ToolError {
    /// Converts an error for a tool that answers in JSON. The node's whole error body is kept,
    /// because its hints contain the remedy.
    pub(crate) fn with_body(error: xerj_client::Error) -> Self {
        match error {
            xerj_client::Error::Refused { body, .. } => Self(body),
            other => other.into(),
        }
    }
}

impl From<xerj_client::Error> for ToolError {
    fn from(error: xerj_client::Error) -> Self {
        // The message may quote file names, which must not be able to imitate the lines of an
        // answer.
        Self(xerj_api::escape::one_line(&error.to_string()).into())
    }
}
