//! What the standard library can do on any system.

use std::fs::{self, File, FileTimes};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{FileInfo, Key, NewTime, User};

fn unsupported<T>() -> io::Result<T> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn error_name(_error: &io::Error) -> Option<String> {
    None
}

pub fn refuse_link(path: &Path) -> io::Result<()> {
    if path.is_symlink() { Err(io::Error::other("it is a symbolic link")) } else { Ok(()) }
}

pub fn take_descriptor(_descriptor: i32, _reads: bool, _writes: bool) -> io::Result<File> {
    unsupported()
}

pub fn create_folder(path: &Path, _bits: u32) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn create_fifo(_path: &Path, _bits: u32) -> io::Result<()> {
    unsupported()
}

pub fn create_link(_target: &Path, _link: &Path) -> io::Result<()> {
    unsupported()
}

pub fn set_mode(path: &Path, bits: u32) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    permissions.set_readonly(bits & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

pub fn set_owner(_path: &Path, _user: Option<u32>, _group: Option<u32>) -> io::Result<()> {
    unsupported()
}

pub fn set_times(path: &Path, times: [NewTime; 2]) -> io::Result<()> {
    let mut chosen = FileTimes::new();
    for (time, set) in times.into_iter().zip([FileTimes::set_accessed, FileTimes::set_modified]) {
        let moment = match time {
            NewTime::Unchanged => continue,
            NewTime::Now => Some(SystemTime::now()),
            NewTime::At((seconds, nanoseconds)) => u64::try_from(seconds)
                .ok()
                .and_then(|seconds| UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds as u32))),
        };
        chosen = set(chosen, moment.ok_or(io::ErrorKind::InvalidInput)?);
    }
    File::options().write(true).open(path)?.set_times(chosen)
}

pub fn file_info(path: &Path, follows_links: bool) -> io::Result<FileInfo> {
    let it = super::metadata(path, follows_links)?;
    let kind = if it.is_symlink() {
        0o120_777
    } else if it.is_dir() {
        0o40_555
    } else {
        0o100_444
    };
    let mode = kind | if it.permissions().readonly() { 0 } else { 0o200 };
    let times = [it.accessed(), it.modified(), it.modified()].map(|time| {
        let since = time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        (since.as_secs() as i64, since.subsec_nanos().into())
    });
    Ok(FileInfo { numbers: [0, 0, mode, 1, 0, 0, 0, it.len(), 512, it.len().div_ceil(512)], times })
}

pub fn free_space(_path: &Path) -> io::Result<u64> {
    unsupported()
}

pub fn replace_umask(_bits: u32) -> io::Result<u32> {
    unsupported()
}

pub fn nice(_change: i32) -> io::Result<i32> {
    unsupported()
}

pub fn identities() -> io::Result<Vec<u32>> {
    unsupported()
}

pub fn user(_key: &Key) -> io::Result<Option<User>> {
    unsupported()
}

pub fn group(_key: &Key) -> io::Result<Option<(String, u32)>> {
    unsupported()
}
