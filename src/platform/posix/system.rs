//! The calls of Unix.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::fd::{BorrowedFd, FromRawFd, RawFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::sync::Mutex;

use nix::errno::Errno;
use nix::sys::stat::Mode;
use nix::unistd;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};

use super::{FileInfo, Key, NewTime, User};

/// The name of the error's number, such as `ENOENT`.
pub fn error_name(error: &io::Error) -> Option<String> {
    error.raw_os_error().map(|number| format!("{:?}", Errno::from_raw(number)))
}

pub fn refuse_link(path: &Path) -> io::Result<()> {
    if path.is_symlink() { Err(Errno::ELOOP.into()) } else { Ok(()) }
}

/// Takes over a descriptor that the process was started with, or copies a standard one. Whatever Rust has
/// opened is marked to be closed on `exec`, and so cannot be taken from its owner.
#[allow(unsafe_code)]
pub fn take_descriptor(descriptor: RawFd, reads: bool, writes: bool) -> io::Result<File> {
    static TAKING: Mutex<()> = Mutex::new(());
    let _alone = TAKING.lock();
    // SAFETY: these only read flags, and fail for a number that is no descriptor.
    let [flags, status] = [libc::F_GETFD, libc::F_GETFL].map(|what| unsafe { libc::fcntl(descriptor, what) });
    let access = Errno::result(status)? & libc::O_ACCMODE;
    if flags & libc::FD_CLOEXEC != 0
        || reads && access == libc::O_WRONLY
        || writes && access == libc::O_RDONLY
    {
        return Err(Errno::EBADF.into());
    }
    // SAFETY: it is open, and nothing in this process closes it.
    let copy = unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?;
    if descriptor > libc::STDERR_FILENO {
        // SAFETY: it has no owner, and the lock keeps another engine from closing it too.
        drop(unsafe { File::from_raw_fd(descriptor) });
    }
    Ok(copy.into())
}

fn mode(bits: u32) -> Mode {
    Mode::from_bits_truncate(bits as _)
}

pub fn create_folder(path: &Path, bits: u32) -> io::Result<()> {
    DirBuilder::new().mode(bits).create(path)
}

pub fn create_fifo(path: &Path, bits: u32) -> io::Result<()> {
    Ok(unistd::mkfifo(path, mode(bits))?)
}

pub fn create_link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

pub fn set_mode(path: &Path, bits: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(bits))
}

pub fn set_owner(path: &Path, user: Option<u32>, group: Option<u32>) -> io::Result<()> {
    std::os::unix::fs::chown(path, user, group)
}

pub fn set_times(path: &Path, times: [NewTime; 2]) -> io::Result<()> {
    let [last_access, last_modification] = times.map(|time| match time {
        NewTime::Unchanged => Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
        NewTime::Now => Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
        NewTime::At((tv_sec, nanoseconds)) => Timespec { tv_sec, tv_nsec: nanoseconds as _ },
    });
    Ok(rustix::fs::utimensat(CWD, path, &Timestamps { last_access, last_modification }, AtFlags::empty())?)
}

pub fn file_info(path: &Path, follows_links: bool) -> io::Result<FileInfo> {
    let it = super::metadata(path, follows_links)?;
    let [mode, user, group] = [it.mode(), it.uid(), it.gid()].map(u64::from);
    Ok(FileInfo {
        numbers: [
            it.dev(),
            it.ino(),
            mode,
            it.nlink(),
            user,
            group,
            it.rdev(),
            it.size(),
            it.blksize(),
            it.blocks(),
        ],
        times: [(it.atime(), it.atime_nsec()), (it.mtime(), it.mtime_nsec()), (it.ctime(), it.ctime_nsec())],
    })
}

pub fn free_space(path: &Path) -> io::Result<u64> {
    let volume = rustix::fs::statvfs(path)?;
    Ok(volume.f_bavail.saturating_mul(volume.f_frsize))
}

/// Returns the mask that there was.
pub fn replace_umask(bits: u32) -> io::Result<u32> {
    Ok(nix::sys::stat::umask(mode(bits)).bits() as _)
}

/// Returns the new niceness.
pub fn nice(change: i32) -> io::Result<i32> {
    Ok(rustix::process::nice(change)?)
}

/// The real user and group, the effective ones, and then the supplementary groups.
pub fn identities() -> io::Result<Vec<u32>> {
    use rustix::process::{getegid, geteuid, getgid, getgroups, getuid};
    let own = [getuid().as_raw(), getgid().as_raw(), geteuid().as_raw(), getegid().as_raw()];
    Ok(own.into_iter().chain(getgroups()?.iter().map(|group| group.as_raw())).collect())
}

pub fn user(key: &Key) -> io::Result<Option<User>> {
    let user = match key {
        Key::Id(id) => unistd::User::from_uid((*id).into()),
        Key::Name(name) => unistd::User::from_name(name),
    };
    Ok(user?.map(|user| User {
        name: user.name,
        id: user.uid.into(),
        group: user.gid.into(),
        home: user.dir,
        shell: user.shell,
        full_name: user.gecos.to_string_lossy().into_owned(),
    }))
}

/// The name and the number.
pub fn group(key: &Key) -> io::Result<Option<(String, u32)>> {
    let group = match key {
        Key::Id(id) => unistd::Group::from_gid((*id).into()),
        Key::Name(name) => unistd::Group::from_name(name),
    };
    Ok(group?.map(|group| (group.name, group.gid.into())))
}
