//! The engine as the expander sees it.

use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use hashbrown::{DefaultHashBuilder, HashTable};

use super::Engine;
use crate::base::binding::Primitive;
use crate::base::source::SourceFile;
use crate::front::expand::{Documentation, Host};
use crate::platform::environment::from_text;
use crate::platform::files;
use crate::runtime::prims;
use crate::runtime::vm::{Body, Definition};

pub fn primitive(name: &str) -> Option<Primitive> {
    // Each run fills this, so it is kept to as few pages as can be.
    static BY_NAME: LazyLock<(DefaultHashBuilder, HashTable<(u16, &Definition)>)> = LazyLock::new(|| {
        let (hasher, mut table) =
            (DefaultHashBuilder::default(), HashTable::with_capacity(prims::all().count()));
        let hash = |entry: &(u16, &Definition)| hasher.hash_one(entry.1.name);
        for entry in (0..).zip(prims::all()) {
            table.insert_unique(hash(&entry), entry, hash);
        }
        (hasher, table)
    });
    let (hasher, table) = &*BY_NAME;
    let &(id, &Definition { name, arity, body, .. }) =
        table.find(hasher.hash_one(name), |entry| entry.1.name == name)?;
    Some(Primitive { id, name, arity, is_control: matches!(body, Body::Control(_)) })
}

pub struct EngineHost<'e>(pub(super) &'e Engine);

impl EngineHost<'_> {
    /// What `(load name)` reads when it is written in the file `caller`. As in MIT Scheme, the name may
    /// lack its `.scm`.
    pub(super) fn file_to_load(&self, name: &str, caller: Option<&Path>) -> io::Result<Arc<SourceFile>> {
        let names = [from_text(name), from_text(&format!("{name}.scm"))];
        let folders = caller.and_then(Path::parent).into_iter().chain([Path::new("")]);
        let mut candidates = folders.flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let found = candidates.find(|path| files::exists(path) && !files::is_dir(path));
        self.read_file(found.as_deref().unwrap_or(Path::new(&names[0])))
    }
}

impl Host for EngineHost<'_> {
    fn primitive(&self, name: &str) -> Option<Primitive> {
        primitive(name)
    }

    fn primitive_documentation(&self, primitive: Primitive, name: &str) -> Option<Documentation> {
        Some(primitive_documentation(prims::all().nth(primitive.id.into())?, name))
    }

    fn read_file(&self, path: &Path) -> io::Result<Arc<SourceFile>> {
        self.0.vm.runtime.system.permissions.check_read(path)?;
        self.0.extensions.source_reader.as_ref().map_or_else(|| self.0.await_source(path), |read| read(path))
    }

    fn library_path(&self) -> Vec<PathBuf> {
        self.0.library_path.clone()
    }

    fn override_path(&self) -> Vec<PathBuf> {
        self.0.override_path.clone()
    }
}

/// The signature is made of the Rust function's parameters.
pub fn primitive_documentation(definition: &Definition, name: &str) -> Documentation {
    let arity = definition.arity;
    let parameters = definition.parameters.split_whitespace().enumerate().map(|(index, parameter)| {
        let parameter = parameter.trim_start_matches("r#").trim_matches('_').replace('_', "-");
        match index.checked_sub(arity.required) {
            None => format!(" {parameter}"),
            Some(extra) if extra < arity.optional => format!(" [{parameter}]"),
            Some(_) => format!(" {parameter} ..."),
        }
    });
    Documentation::new(
        vec![format!("({name}{})", String::from_iter(parameters))],
        Some(definition.doc),
        false,
    )
}
