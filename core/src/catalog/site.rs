//! The site's folder. It is written beside the old one, and takes its place when it is whole.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::diagnostic::{Code, Diagnostic, Error, Result, Secrets};

/// By this file a folder is known to be a site, and so safe to replace.
const MARK: &str = "weirline-catalog.js";
const BUNDLE: [(&str, &[u8]); 4] = [
    (
        "index.html",
        include_bytes!("../../catalog/bundle/index.html"),
    ),
    (
        MARK,
        include_bytes!("../../catalog/bundle/weirline-catalog.js"),
    ),
    (
        "weirline-catalog.css",
        include_bytes!("../../catalog/bundle/weirline-catalog.css"),
    ),
    (
        "licences.txt",
        include_bytes!("../../catalog/bundle/licences.txt"),
    ),
];
const PARTS: [&str; 4] = ["nodes", "links", "monitors", "lists"];

pub(crate) struct Site {
    folder: PathBuf,
    draft: PathBuf,
    secrets: Arc<Secrets>,
}

pub(super) fn is_site(folder: &Path) -> bool {
    folder.join(MARK).is_file()
}

/// A name that every file system and host takes, whatever an id holds: its 64-bit FNV-1a.
fn file_name(key: &str) -> String {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", key.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

impl Site {
    pub(crate) fn begin(folder: &Path, secrets: &Arc<Secrets>) -> Result<Self> {
        let is_own = |it: fs::DirEntry| {
            it.file_name() == "data" || BUNDLE.iter().any(|(name, _)| it.file_name() == *name)
        };
        let is_in_the_way = fs::read_dir(folder).is_ok_and(|it| it.flatten().any(is_own));
        if is_in_the_way && !is_site(folder) {
            let problem = Diagnostic::new(
                Code::InvalidOption,
                format!("{} holds another site or a folder `data`", folder.display()),
            );
            return Err(problem.with_hint("name an empty or a new folder").into());
        }
        let site = Self {
            secrets: Arc::clone(secrets),
            folder: folder.to_owned(),
            draft: folder.join(format!(".draft-{}", uuid::Uuid::new_v4().simple())),
        };
        for part in PARTS.map(|it| site.draft.join(it)) {
            fs::create_dir_all(&part).map_err(|cause| Error::io("create", &part, &cause))?;
        }
        Ok(site)
    }

    /// In a `part`, the file is named for its key. At the top, the key is its name.
    pub(super) fn write(&self, part: &str, key: &str, data: &impl Serialize) -> Result<()> {
        let name = if part.is_empty() {
            key.to_owned()
        } else {
            file_name(&self.secrets.mask_artifact(key))
        };
        let path = self.draft.join(part).join(name + ".json");
        let bytes = serde_json::to_string(data).map_err(std::io::Error::from);
        bytes
            .and_then(|it| fs::write(&path, self.secrets.mask_owned(it)))
            .map_err(|cause| Error::io("write", &path, &cause))
    }

    /// Other files in the folder, such as a host's settings, stay.
    pub(crate) fn publish(self) -> Result<()> {
        let (data, old) = (self.folder.join("data"), self.draft.with_extension("old"));
        let swap = || {
            BUNDLE
                .iter()
                .try_for_each(|(name, bytes)| fs::write(self.folder.join(name), bytes))?;
            let had_data = data.exists();
            had_data.then(|| fs::rename(&data, &old)).transpose()?;
            fs::rename(&self.draft, &data)?;
            had_data
                .then(|| fs::remove_dir_all(&old))
                .transpose()
                .map(drop)
        };
        swap().map_err(|cause| Error::io("write", &self.folder, &cause))
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        // After `publish` there is none.
        let _ = fs::remove_dir_all(&self.draft);
    }
}
