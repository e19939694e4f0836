//! Reads the documents in a ZIP archive like the attachments of a message.
//!
//! Repositories hold archives of source code and of test data, which would swamp their index. Only
//! files named `.zip` are opened, members are chosen by their names, and plain text is read only
//! from an archive without code.

use xerj_input::{Input, Member, Package, Result, Unreadable, ZIP_SIGNATURE, is_text};

use crate::mail::{Budget, Nesting, attachment};
use crate::{Document, DocumentFormat, Flaw};

pub(crate) const ZIP: DocumentFormat = DocumentFormat {
    name: "zip",
    matches,
    read: |input, document| read(input, Budget::new(input).outermost(), document),
};

/// The extensions of the members that are always read, or named as unread.
const DOCUMENTS: &[&str] = &[
    "pdf", "doc", "docx", "docm", "dotx", "rtf", "odt", "ppt", "pps", "pptx", "pptm", "ppsx",
    "odp", "xls", "xlsx", "xlsm", "xlsb", "ods", "epub", "eml", "msg", "mbox", "pages", "numbers",
    "wpd",
];

/// The extensions of the members that are read unless the archive holds code.
const TEXTS: &[&str] = &["txt", "md", "markdown", "rst", "org", "csv", "tsv", "html", "htm"];

/// The extensions that mark an archive as software, whose other archives are not opened either.
const CODE: &[&str] = &[
    "c", "cc", "class", "cpp", "cs", "dart", "dll", "exe", "go", "h", "jar", "java", "js", "kt",
    "lua", "m", "php", "pl", "py", "pyc", "rb", "rs", "scala", "sh", "so", "swift", "ts",
];

/// The plain text that is read from one archive. Data sets compress so well that a small archive
/// could otherwise outweigh the rest of its folder.
const MAX_PLAIN_BYTES: u64 = 8 << 20;

/// The maximum number of omissions that are listed. Any others are only counted.
const MAX_OMISSIONS: usize = 20;

/// Returns whether a path has the extension of an archive that people pack documents in.
pub fn has_archive_name(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let stem = name.rsplit_once('.').map_or("", |(stem, _)| stem);
    let extension = extension(&name);
    ["zip", "7z", "rar", "tar", "tgz", "tbz2", "txz"].contains(&extension.as_str())
        || (stem.ends_with(".tar") && ["gz", "bz2", "xz", "zst"].contains(&extension.as_str()))
}

/// Returns whether the input is named `.zip` and is not a placeholder in text, as Git LFS leaves.
pub fn is_zip(input: &Input<'_>) -> bool {
    input.has_extension(&["zip"])
        && (input.head().starts_with(ZIP_SIGNATURE) || !is_text(input.head()))
}

/// An archive that cannot be opened matches, so that `read` reports the reason.
fn matches(input: &Input<'_>) -> bool {
    let members = || Package::open(input).and_then(|package| package.members());
    is_zip(input)
        && input.kind().is_none()
        && !members().is_ok_and(|members| readable(members).is_empty())
}

/// Writes each member as a part. The archive is flawed if any of them could not be read.
pub(crate) fn read(input: &Input<'_>, nesting: Nesting<'_>, document: &mut Document) -> Result<()> {
    let inner = nesting.enter()?;
    let mut package = Package::open(input)?;
    let members = package.members()?;
    let file_count = members.iter().filter(|member| !is_hidden(&member.path)).count();
    let members = readable(members);
    let other_count = file_count - members.len();
    let max_omissions = document.omissions.len() + MAX_OMISSIONS;
    let mut plain_bytes_left = MAX_PLAIN_BYTES;
    let mut is_whole = true;
    for (number, member) in (1..).zip(members) {
        if !nesting.take_attachment(document) {
            is_whole = false;
            break;
        }
        let mut was_read = true;
        attachment::write_part(
            &attachment::part_name(&member.path, number),
            document,
            |document| {
                if let Some(kind) = xerj_secrets::secret_store_kind(&member.path) {
                    document.omissions.push(format!("{kind} may hold secrets, and are left out"));
                    return Ok(());
                }
                was_read = false;
                charge_plain_text(&member, &mut plain_bytes_left)?;
                nesting.charge_bytes(member.size)?;
                let bytes = package.read_member(&member)?;
                let outer_flaw = document.flaw.take();
                attachment::read(&input.nested(&member.path, &bytes)?, inner, document)?;
                was_read = std::mem::replace(&mut document.flaw, outer_flaw).is_none();
                Ok(())
            },
        )?;
        is_whole &= was_read;
    }

    let unlisted = document.omissions.len().saturating_sub(max_omissions);
    document.omissions.truncate(max_omissions);
    if unlisted > 0 {
        document.omissions.push(format!("{unlisted} more of its files are not read in full"));
    }
    if other_count > 0 {
        let omission = format!("it also holds files that are not read, {other_count} in all");
        document.omissions.push(omission);
    }
    if !is_whole {
        document.flaw = Some(Flaw::Damaged);
    }
    Ok(())
}

fn charge_plain_text(member: &Member, bytes_left: &mut u64) -> Result<()> {
    if TEXTS.contains(&extension(&member.path).as_str()) {
        *bytes_left = bytes_left.checked_sub(member.size).ok_or_else(|| {
            let megabytes = MAX_PLAIN_BYTES >> 20;
            Unreadable::TooLarge(format!("an archive's plain text is read up to {megabytes} MB"))
        })?;
    }
    Ok(())
}

/// Keeps the members that are read, in the archive's order.
fn readable(mut members: Vec<Member>) -> Vec<Member> {
    members.retain(|member| !is_hidden(&member.path));
    let has_code = members.iter().any(|member| CODE.contains(&extension(&member.path).as_str()));
    members.retain(|member| {
        let extension = extension(&member.path);
        DOCUMENTS.contains(&extension.as_str())
            || (!has_code && (extension == "zip" || TEXTS.contains(&extension.as_str())))
    });
    members
}

/// Returns whether a member is hidden, a lock file of Office, or the metadata that macOS adds.
fn is_hidden(path: &str) -> bool {
    let mut names = path.split('/').filter(|name| !matches!(*name, "." | ".."));
    names.any(|name| name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX")
}

fn extension(path: &str) -> String {
    path.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase()
}
