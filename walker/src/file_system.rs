//! Recognises the file systems that accept a watch but do not report every change.

use std::path::Path;

use xerj_proto::failpoint;

/// Returns the name of the directory's file system if its files can change without an event, for
/// example when another machine writes to them.
pub(crate) fn unwatchable_file_system(folder: &Path) -> Option<String> {
    if failpoint::is_set("remote_disk", &folder.to_string_lossy()) {
        return Some("NFS".to_owned());
    }
    remote_name(&rustix::fs::statfs(folder).ok()?)
}

#[cfg(target_os = "linux")]
fn remote_name(statistics: &rustix::fs::StatFs) -> Option<String> {
    // The type's width and sign depend on the architecture, and every magic number has 32 bits.
    let name = match statistics.f_type as u32 {
        0x6969 => "NFS",
        0x6573_5546 => "FUSE",
        0x0102_1997 => "9P",
        0x5346_4846 => "WSL",
        0x517b | 0xff53_4d42 | 0xfe53_4d42 => "SMB",
        0x00c3_6400 => "Ceph",
        0x5346_414f | 0x6b41_4653 => "AFS",
        0x7375_7245 => "Coda",
        0x0116_1970 => "GFS2",
        0x7461_636f => "OCFS2",
        0x0bd0_0bd0 => "Lustre",
        0x4750_4653 => "GPFS",
        0x1983_0326 => "BeeGFS",
        0x786f_4256 | 0xbacb_acbc | 0x7c7c_6673 => "a virtual machine's shared folder",
        _ => return None,
    };
    Some(name.to_owned())
}

#[cfg(not(target_os = "linux"))]
fn remote_name(statistics: &rustix::fs::StatFs) -> Option<String> {
    const MNT_LOCAL: u64 = 0x1000;
    let letters = statistics.f_fstypename.iter().take_while(|letter| **letter != 0);
    let name: String = letters.map(|letter| char::from(*letter as u8)).collect();
    let is_local = u64::from(statistics.f_flags) & MNT_LOCAL != 0;
    (!is_local || name.contains("fuse")).then_some(name)
}
