//! A fleet's folders: what their files hold, and everything wrong with them.
//!
//! [`Files::read`] does all the input and output, and reads only what has changed since the last
//! time. [`Files::judge`] does none, so it can run inside a transaction.

mod avatars;
mod documents;
mod judge;
mod root;
mod rules;
mod walk;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs::Metadata,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use fleetbook_model::{
    declaration::InForce,
    text::{Text, TextId},
};
pub use judge::Verdict;
use rayon::prelude::*;
pub use root::{FolderError, Root};
use walk::{Found, Walk};

use crate::{
    agents::{self, Content, Reading, Setting, Syntax},
    source,
};

const MAX_FILE_MIB: usize = 1;

/// What was read from some folders, before it is judged as a whole.
#[derive(Default)]
pub struct Files {
    /// By the path that people are shown.
    readings: BTreeMap<String, Stamped<Arc<Reading>>>,
    /// The SVG files that are, or may be, avatars. The error says why one cannot be used.
    images: BTreeMap<String, Stamped<Result<TextId, String>>>,
    /// The roots that could not be read.
    lost: Vec<(Root, FolderError)>,
    pub has_fleet_folder: bool,
    /// Every folder that was looked into, and what tells it from an earlier one at its path.
    pub folders: Vec<(PathBuf, Option<SystemTime>)>,
    /// How many files were read this time.
    pub read_count: usize,
    /// Whether anything differs from the last time.
    pub has_changed: bool,
}

#[derive(Clone)]
struct Stamped<T> {
    stamp: Option<Stamp>,
    value: T,
}

/// Tells that a file is as it was, without reading it.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    length: u64,
    /// When it or its permissions last changed, which no program can set back.
    changed: Duration,
}

impl Files {
    /// Reads the files that differ from `earlier`. Each long text that is not `in_force` goes to
    /// `keep` at once, so that they are never all in memory, and a card that is in force is not
    /// held a second time.
    pub fn read(
        roots: &[Root],
        earlier: &Self,
        in_force: &InForce,
        keep: impl Fn(Text) + Sync,
    ) -> Self {
        let cards = in_force.cards.iter();
        let of_skills = in_force.skills.iter().map(|skill| skill.body);
        let stored: HashSet<_> =
            cards.clone().flat_map(|held| held.texts()).chain(of_skills).collect();
        let known: HashMap<_, _> =
            cards.filter_map(|held| Some((held.path()?, held.declared()))).collect();
        let Walk { files, passed, folders, lost } = walk::walk(roots);
        let (images, documents): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|found| avatars::is_image(&found.place.path));
        let mut pass = Pass { stored, keep, count: 0 };
        let mut readings = pass.refresh(documents, &earlier.readings, |found| {
            let (mut reading, text) = read_document(found, &roots[found.root]);
            if let Content::Card(held) = &mut reading.content
                && let Some(same) =
                    known.get(&*found.place.path).filter(|card| ***card == held.card)
            {
                held.card = Arc::clone(same);
            }
            (Arc::new(reading), text)
        });
        let wanted =
            avatars::among(images, readings.values().map(|reading| &reading.value.content));
        let images = pass.refresh(wanted, &earlier.images, avatars::read);
        readings.extend(
            passed
                .into_iter()
                .map(|(path, reading)| (path, Stamped { stamp: None, value: Arc::new(reading) })),
        );
        let has_changed = pass.count > 0
            || lost != earlier.lost
            || !readings.keys().eq(earlier.readings.keys())
            || !images.keys().eq(earlier.images.keys());
        let has_fleet_folder = roots.iter().any(|root| !root.is_scanned())
            && lost.iter().all(|(root, _)| root.is_scanned());
        Self {
            readings,
            images,
            lost,
            has_fleet_folder,
            folders,
            read_count: pass.count,
            has_changed,
        }
    }

    /// The line at which the card in the file `path` gives the value at a JSON `pointer`.
    pub fn line_of(&self, path: &str, pointer: &str) -> Option<usize> {
        self.readings.get(path)?.value.page.as_ref()?.line_of(pointer)
    }

    /// Whether a change to the contents of the file at `path` could matter.
    pub fn reads(path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Syntax::of(&name).is_some() || avatars::is_image(&name) || name.ends_with("ignore")
    }
}

struct Pass<F> {
    stored: HashSet<TextId>,
    keep: F,
    count: usize,
}

impl<F: Fn(Text) + Sync> Pass<F> {
    fn refresh<T: Clone + Send + Sync>(
        &mut self,
        files: Vec<Found>,
        earlier: &BTreeMap<String, Stamped<T>>,
        read: impl Fn(&Found) -> (T, Option<Text>) + Sync,
    ) -> BTreeMap<String, Stamped<T>> {
        let refreshed = files.into_par_iter().map(|found| {
            let stamp = found.file.metadata().ok().and_then(|metadata| Stamp::of(&metadata));
            if let Some(kept) =
                earlier.get(&found.place.path).filter(|it| stamp.is_some() && it.stamp == stamp)
            {
                return (found.place.path, kept.clone(), false);
            }
            let (value, text) = read(&found);
            text.filter(|text| !self.stored.contains(&text.id)).into_iter().for_each(&self.keep);
            (found.place.path, Stamped { stamp, value }, true)
        });
        let each = refreshed.collect::<Vec<_>>().into_iter().map(|(path, stamped, is_fresh)| {
            self.count += usize::from(is_fresh);
            (path, stamped)
        });
        each.collect()
    }
}

impl Stamp {
    /// `None` for a file that changed so lately that another change could get the same time.
    fn of(metadata: &Metadata) -> Option<Self> {
        let changed =
            Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec() as u32);
        // A file system that keeps no fractions may count in steps of two seconds.
        let step = Duration::from_millis(if changed.subsec_nanos() == 0 { 2000 } else { 20 });
        #[expect(clippy::disallowed_methods, reason = "files are stamped by the system's clock")]
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).ok()?;
        (now.abs_diff(changed) > step).then(|| Self {
            inode: metadata.ino(),
            length: metadata.len(),
            changed,
        })
    }
}

fn read_document(found: &Found, root: &Root) -> (Reading, Option<Text>) {
    let Some(syntax) = Syntax::of(found.place.file_name()) else {
        return (Reading::skipped("not Markdown, JSON, YAML or TOML"), None);
    };
    let setting = Setting { place: &found.place, syntax, outer: &root.outer };
    match text(&found.file) {
        Ok(text) => agents::read(&setting, text),
        Err((Some(start), cause)) => (Reading::unreadable(&setting, &start, &cause), None),
        Err((None, cause)) => (walk::unreadable(&found.place.path, &cause), None),
    }
}

fn text(file: &Path) -> Result<String, (Option<String>, String)> {
    source::text(file, MAX_FILE_MIB)
}
