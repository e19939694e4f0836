//! Implements `xerj stop`, which stops the personal node.

use std::process::ExitCode;

use anyhow::Result;
use xerj_client::PersonalNode;

use crate::commands::output;

pub(crate) fn run() -> Result<ExitCode> {
    let line = match PersonalNode::for_current_user()?.stop()? {
        Some(pid) => format!("stopped the personal node (pid {pid}); its indices are kept"),
        None => "the personal node is not running".to_owned(),
    };
    output::print(&[line])?;
    Ok(ExitCode::SUCCESS)
}
