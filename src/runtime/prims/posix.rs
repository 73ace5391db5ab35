//! Files, folders, users and commands, for SRFI 170 and `(cauda system)`.
//!
//! Each primitive asks `Permissions` first. Where the system or they refuse, it returns an error object
//! whose `who` is the error's POSIX name, for `lib/cauda/posix.sld` to raise.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::declare::{FromValue, IntoValue, from_value, primitives};
use super::ports::condition_kind;
use super::sequence::elements;
use crate::base::number::Number;
use crate::platform::command::{self, Job};
use crate::platform::environment::{from_text, to_text};
use crate::platform::files::{self, WriteMode};
use crate::platform::posix::{self, Key, NewTime};
use crate::platform::stream::Cancelled;
use crate::runtime::heap::{Condition, Value};
use crate::runtime::port::{self, Buffering, Console, Content, Medium, Port};
use crate::runtime::vm::{Cx, Fault, Outcome, Stop};

/// A file's name, or an open port on the file.
struct File(PathBuf);

/// A user or a group, or false to leave it as it is.
struct Owner(Option<u32>);

from_value! { <'h>
    OsString, "a string", |value| value.as_text().map(|text| from_text(&text.to_string()));
    PathBuf, "a file name", |value| OsString::from_value(value).map(PathBuf::from);
    File, "a file name or a port on a file", |value| match value.as_foreign() {
        Some(Port { medium: Medium::File(name), .. }) => Some(File(from_text(name).into())),
        _ => PathBuf::from_value(value).map(File),
    };
    Bits, "permission bits", |value| small(value).map(Bits);
    Descriptor, "a file descriptor", |value| small(value).map(Descriptor);
    Owner, "a user or group id", |value| if value.is_true() { small(value).map(|id| Owner(Some(id))) } else { Some(Owner(None)) };
    Key, "a name or an id", |value| small(value).map(Key::Id).or_else(|| Some(Key::Name(value.as_text()?.to_string())));
    NewTime, "a time of moderate size", |value| match value.as_pair() {
        Some(pair) => Some(NewTime::At((pair.car().as_fixnum()?, small::<u32>(pair.cdr())?.into()))),
        None => Some(if value.as_bool()? { NewTime::Now } else { NewTime::Unchanged }),
    };
}

struct Bits(u32);

struct Descriptor(i32);

fn small<T: TryFrom<i64>>(value: Value<'_>) -> Option<T> {
    value.as_fixnum()?.try_into().ok()
}

fn error_name(error: &io::Error) -> String {
    let by_kind = match error.kind() {
        ErrorKind::NotFound => "ENOENT",
        ErrorKind::AlreadyExists => "EEXIST",
        ErrorKind::PermissionDenied => "EACCES",
        ErrorKind::IsADirectory => "EISDIR",
        ErrorKind::NotADirectory => "ENOTDIR",
        ErrorKind::DirectoryNotEmpty => "ENOTEMPTY",
        ErrorKind::InvalidInput => "EINVAL",
        ErrorKind::Unsupported => "ENOSYS",
        _ => "EIO",
    };
    posix::error_name(error).unwrap_or_else(|| by_kind.into())
}

impl<'h, T: IntoValue<'h>> IntoValue<'h> for io::Result<T> {
    fn into_value(self, cx: Cx<'h>) -> Outcome<'h> {
        let error = match self {
            Ok(result) => return result.into_value(cx),
            Err(error) => error,
        };
        if let Some(cancelled) = Cancelled::of(&error) {
            return Err(Stop::from(cancelled).into());
        }
        let condition =
            Condition::new(condition_kind(&error), cx.text(&port::reason(&error))?.into(), Value::NULL);
        Ok(Condition { who: cx.symbol(&error_name(&error)).into(), ..condition }.allocate(cx))
    }
}

impl<'h> IntoValue<'h> for PathBuf {
    fn into_value(self, cx: Cx<'h>) -> Outcome<'h> {
        to_text(self.as_os_str()).into_value(cx)
    }
}

fn list<'h, T: IntoValue<'h>>(cx: Cx<'h>, items: impl IntoIterator<Item = T>) -> Outcome<'h> {
    Ok(cx.list(items.into_iter().map(|item| item.into_value(cx)).collect::<Outcome<'h, Vec<_>>>()?))
}

fn may_write(cx: Cx<'_>) -> io::Result<()> {
    cx.system.permissions.check_write()
}

fn may_read(cx: Cx<'_>, path: &Path) -> io::Result<()> {
    cx.system.permissions.check_read(path)
}

/// For a look at a link itself, which must be in a folder that may be read, wherever it leads.
fn may_read_link(cx: Cx<'_>, path: &Path) -> io::Result<()> {
    may_read(cx, path.parent().filter(|_| files::is_link(path)).unwrap_or(path))
}

fn with_buffering(port: Value<'_>, buffering: usize) -> Value<'_> {
    if let Some(output) = port.as_foreign().and_then(Port::output) {
        output
            .borrow_mut()
            .set_buffering([Buffering::None, Buffering::Block, Buffering::Line][buffering % 3]);
    }
    port
}

primitives! {
    /// `flags` and `buffering` have the values of the constants in `lib/srfi/170.sld`.
    "%open-with-flags" fn open_file<'h>(cx: Cx<'h>, name: PathBuf, is_textual: bool, is_output: bool, flags: usize, bits: Bits, buffering: usize) -> io::Result<Value<'h>> {
        let [appends, may_create, is_exclusive, refuses_link, truncates] = [0, 1, 2, 3, 4].map(|bit| flags >> bit & 1 == 1);
        let content = if is_textual { Content::Text } else { Content::Bytes };
        if refuses_link {
            may_read_link(cx, &name)?;
            posix::refuse_link(&name)?;
        }
        if !is_output {
            return cx.system.open_input(cx, &name, content);
        }
        let may_exist = !(may_create && is_exclusive);
        let mode = WriteMode { may_create, may_exist, truncates, appends, permission_bits: bits.0 };
        Ok(with_buffering(cx.system.open_output(cx, &name, content, mode)?, buffering))
    }

    /// Returns a list of an input port if it `reads`, and then an output port if it `writes`.
    "%descriptor-ports" fn descriptor_ports<'h>(cx: Cx<'h>, descriptor: Descriptor, is_textual: bool, reads: bool, writes: bool, buffering: usize) -> io::Result<Value<'h>> {
        // It may lead anywhere: to a file, a command or a socket.
        cx.system.permissions.check_process()?;
        let file = files::Inherited::take(descriptor.0, reads, writes)?;
        let name = format!("/dev/fd/{}", descriptor.0);
        let content = if is_textual { Content::Text } else { Content::Bytes };
        let mut ports = Vec::new();
        if reads {
            ports.push(cx.system.file_input(cx, file.source()?, name.clone(), content));
        }
        if writes {
            let port = cx.system.file_output(cx, file.destination(&cx.system.cancellation)?, name, content);
            ports.push(with_buffering(port, buffering));
        }
        Ok(cx.list(ports))
    }

    "%create-directory" fn create_directory<'h>(cx: Cx<'h>, name: PathBuf, bits: Bits) -> io::Result<()> {
        may_write(cx).and_then(|()| posix::create_folder(&name, bits.0))
    }

    "%create-fifo" fn create_fifo<'h>(cx: Cx<'h>, name: PathBuf, bits: Bits) -> io::Result<()> {
        may_write(cx).and_then(|()| posix::create_fifo(&name, bits.0))
    }

    "%create-hard-link" fn create_hard_link<'h>(cx: Cx<'h>, old: PathBuf, new: PathBuf) -> io::Result<()> {
        may_write(cx).and_then(|()| posix::hard_link(old, new))
    }

    "%create-symlink" fn create_symlink<'h>(cx: Cx<'h>, old: PathBuf, new: PathBuf) -> io::Result<()> {
        may_write(cx).and_then(|()| posix::create_link(&old, &new))
    }

    "%rename-file" fn rename_file<'h>(cx: Cx<'h>, old: PathBuf, new: PathBuf) -> io::Result<()> {
        may_write(cx).and_then(|()| posix::rename(old, new))
    }

    "%delete-directory" fn delete_directory<'h>(cx: Cx<'h>, name: PathBuf) -> io::Result<()> {
        may_write(cx).and_then(|()| posix::remove_dir(name))
    }

    "%set-file-mode" fn set_file_mode<'h>(cx: Cx<'h>, name: PathBuf, bits: Bits) -> io::Result<()> {
        may_write(cx).and_then(|()| posix::set_mode(&name, bits.0))
    }

    "%set-file-owner" fn set_file_owner<'h>(cx: Cx<'h>, name: PathBuf, user: Owner, group: Owner) -> io::Result<()> {
        may_write(cx).and_then(|()| posix::set_owner(&name, user.0, group.0))
    }

    /// A time is a pair of seconds and nanoseconds, true for now, or false to leave it.
    "%set-file-times" fn set_file_times<'h>(cx: Cx<'h>, name: PathBuf, access: NewTime, change: NewTime) -> io::Result<()> {
        may_write(cx).and_then(|()| posix::set_times(&name, [access, change]))
    }

    "%truncate-file" fn truncate_file<'h>(cx: Cx<'h>, file: File, length: u64) -> Outcome<'h, io::Result<()>> {
        cx.system.flush()?;
        Ok(may_write(cx).and_then(|()| posix::truncate(&file.0, length)))
    }

    "%read-symlink" fn read_symlink<'h>(cx: Cx<'h>, name: PathBuf) -> io::Result<PathBuf> {
        may_read_link(cx, &name).and_then(|()| posix::read_link(&name))
    }

    "%real-path" fn real_path<'h>(cx: Cx<'h>, name: PathBuf) -> io::Result<PathBuf> {
        may_read(cx, &name).and_then(|()| files::real_path(&name))
    }

    "%file-space" fn file_space<'h>(cx: Cx<'h>, file: File) -> io::Result<usize> {
        may_read(cx, &file.0).and_then(|()| posix::free_space(&file.0)).map(|bytes| bytes as usize)
    }

    /// Returns a list of the ten numbers of `FileInfo`, and then the seconds and nanoseconds of its times.
    "%file-info" fn file_info<'h>(cx: Cx<'h>, file: File, follows_links: bool) -> io::Result<Outcome<'h>> {
        if follows_links { may_read(cx, &file.0) } else { may_read_link(cx, &file.0) }?;
        let info = posix::file_info(&file.0, follows_links)?;
        let numbers = info.numbers.map(|n| i64::try_from(n).map_or_else(|_| Number::Big(n.into()), Number::Int));
        let times = info.times.into_iter().flat_map(<[i64; 2]>::from).map(Number::Int);
        Ok(list(cx, numbers.into_iter().chain(times)))
    }

    "%directory-files" fn directory_files<'h>(cx: Cx<'h>, name: PathBuf) -> io::Result<Outcome<'h>> {
        let paths = may_read(cx, &name).and_then(|()| files::list(&name))?;
        Ok(list(cx, paths.iter().filter_map(|path| path.file_name()).map(to_text)))
    }

    "%current-directory" fn current_directory<'h>(cx: Cx<'h>) -> io::Result<PathBuf> {
        may_read(cx, ".".as_ref()).and_then(|()| posix::current_dir())
    }

    "%set-current-directory!" fn set_current_directory<'h>(cx: Cx<'h>, name: PathBuf) -> io::Result<()> {
        cx.system.permissions.check_process().and_then(|()| posix::set_current_dir(name))
    }

    /// Returns the mask that there was.
    "%replace-umask!" fn replace_umask<'h>(cx: Cx<'h>, bits: Bits) -> io::Result<i64> {
        cx.system.permissions.check_process().and_then(|()| posix::replace_umask(bits.0)).map(i64::from)
    }

    "%nice" fn nice<'h>(cx: Cx<'h>, change: Value<'h>) -> io::Result<i64> {
        cx.system.permissions.check_process()?;
        posix::nice(small::<i8>(change).ok_or(ErrorKind::InvalidInput)?.into()).map(i64::from)
    }

    "%process-id" fn process_id<'h>(cx: Cx<'h>) -> io::Result<i64> {
        cx.system.permissions.check_environment().map(|()| posix::process_id().into())
    }

    "%temporary-directory" fn temporary_directory<'h>(cx: Cx<'h>) -> io::Result<PathBuf> {
        cx.system.permissions.check_environment().map(|()| posix::temp_dir())
    }

    /// Returns a list of the real user and group, the effective ones, and the supplementary groups.
    "%user-ids" fn user_ids<'h>(cx: Cx<'h>) -> io::Result<Outcome<'h>> {
        cx.system.permissions.check_environment()?;
        Ok(list(cx, posix::identities()?.into_iter().map(i64::from)))
    }

    /// Returns a list of the name, id, group, home, shell and full name, or `#f`.
    "%user-info" fn user_info<'h>(cx: Cx<'h>, key: Key) -> io::Result<Option<Outcome<'h>>> {
        cx.system.permissions.check_environment()?;
        Ok(posix::user(&key)?.map(|user| {
            let [id, group] = [user.id, user.group].map(|id| Ok(cx.integer(id.into())));
            let [home, shell] = [user.home, user.shell].map(|path| path.into_value(cx));
            list(cx, [user.name.into_value(cx), id, group, home, shell, user.full_name.into_value(cx)])
        }))
    }

    /// Returns a list of the name and the id, or `#f`.
    "%group-info" fn group_info<'h>(cx: Cx<'h>, key: Key) -> io::Result<Option<Outcome<'h>>> {
        cx.system.permissions.check_environment()?;
        Ok(posix::group(&key)?.map(|(name, id)| list(cx, [name.into_value(cx), Ok(cx.integer(id.into()))])))
    }

    /// With no `value`, takes the variable away.
    "%set-variable!" fn set_variable<'h>(cx: Cx<'h>, name: OsString, value: Option<OsString>) -> io::Result<()> {
        cx.system.permissions.check_environment()?;
        let has = |text: &OsStr, byte| text.as_encoded_bytes().contains(&byte);
        if name.is_empty() || has(&name, b'=') || has(&name, 0) || value.as_ref().is_some_and(|value| has(value, 0)) {
            return Err(ErrorKind::InvalidInput.into());
        }
        cx.system.changed_variables.borrow_mut().insert(name, value);
        Ok(())
    }

    "%terminal?" fn is_terminal<'h>(_cx: Cx<'h>, port: &'h Port, is_error: bool) -> bool {
        match port.input() {
            Some(input) => input.borrow().is_interactive(),
            None => matches!(port.medium, Medium::Console) && if is_error { Console::Error } else { Console::Output }.is_terminal(),
        }
    }

    /// Runs `command` on `input`, a string or a bytevector, and returns a list of its status and its two
    /// outputs, which are of the same type. With no input it shares the console.
    "%run-command" fn run_command<'h>(cx: Cx<'h>, command: Value<'h>, input: Option<Value<'h>>) -> Outcome<'h, io::Result<Value<'h>>> {
        let mut words = elements(cx, command)?.map(OsString::convert);
        let program = words.next().ok_or_else(|| Fault::wrong_type("a program and its arguments", command))??;
        let is_binary = input.and_then(Value::as_bytes).is_some();
        let input = input.map(|input| match input.as_text() {
            Some(text) => Ok(text.to_string().into_bytes()),
            None => Ok(input.as_bytes().ok_or_else(|| Fault::wrong_type("a string or a bytevector", input))?.to_vec()),
        });
        let input: Outcome<'h, _> = input.transpose();
        let variables = cx.system.changed_variables.borrow().clone().into_iter().collect();
        let job = Job { program, arguments: words.collect::<Outcome<'h, _>>()?, variables, input: input? };
        // It may read the files that have been written, and its output follows ours.
        cx.system.flush()?;
        let check = |gathered| -> Outcome<'h, ()> {
            cx.poll()?;
            Ok(cx.check_room(gathered, 2)?)
        };
        let finished = match cx.system.permissions.check_process().and_then(|()| job.start()) {
            Ok(running) => running.finish(check)?,
            Err(error) => Err(error),
        };
        let convert = |bytes: Vec<u8>| match is_binary {
            true => cx.bytes_from(&bytes).map(Value::from),
            false => cx.text(&String::from_utf8_lossy(&bytes)).map(Value::from),
        };
        Ok(match finished {
            Ok(finished) => {
                let [output, errors] = finished.outputs.map(convert);
                Ok(cx.list([Value::small(finished.status), output?, errors?]))
            }
            Err(error) => Err(error),
        })
    }

    "%sleep" fn sleep<'h>(cx: Cx<'h>, microseconds: u64) -> Outcome<'h, ()> {
        cx.system.flush()?;
        let end = cx.system.elapsed().saturating_add(Duration::from_micros(microseconds));
        while let Some(left) = end.checked_sub(cx.system.elapsed()) {
            command::nap(left);
            cx.poll()?;
        }
        Ok(())
    }
}
