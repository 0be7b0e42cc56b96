//! A fleet folder that is sent as text, to be judged where it is not.

use std::{collections::BTreeMap, sync::Arc};

use fleetbook_model::declaration::{FilePlace, FileProblem};
use rayon::prelude::*;

use super::{Files, MAX_FILE_MIB, Root, Stamped, avatars, read_document, text, walk};
use crate::{
    agents::{self, Content, Setting, Syntax},
    source,
};

impl Files {
    /// The text of each file in `root` that a server would read, by its path. A file that matters
    /// and cannot be read is a problem.
    pub fn documents(root: &Root) -> Result<BTreeMap<String, String>, Vec<FileProblem>> {
        let walk::Walk { files, mut passed, lost, .. } = walk::walk(std::slice::from_ref(root));
        let is_document = |it: &walk::Found| {
            !avatars::is_image(&it.place.path) && Syntax::of(it.place.file_name()).is_some()
        };
        let read: Vec<_> =
            files.into_par_iter().filter(is_document).map(|it| (text(&it.file), it)).collect();
        let mut texts = BTreeMap::new();
        for (text, found) in read {
            match text {
                Ok(text) => _ = texts.insert(found.place.path, text),
                Err(_) => passed.push((found.place.path.clone(), read_document(&found, root).0)),
            }
        }
        let broken =
            passed.into_iter().map(|it| it.1).filter(|it| matches!(it.content, Content::Broken));
        let lost = lost.iter().map(|(root, error)| {
            source::unreadable(&root.path.to_string_lossy(), error.to_string())
        });
        let problems: Vec<_> = broken.flat_map(|reading| reading.problems).chain(lost).collect();
        if problems.is_empty() { Ok(texts) } else { Err(problems) }
    }

    /// These files, which are of scanned folders, together with a fleet folder that holds
    /// `documents` and stands where `root` does.
    pub fn with_documents(
        mut self,
        root: Option<&Root>,
        documents: BTreeMap<String, String>,
    ) -> Self {
        let outer = root.map_or(&[][..], |root| &root.outer);
        let readings = documents.into_par_iter().filter_map(|(path, text)| {
            let place = FilePlace { path, root_length: 0, is_scanned: false };
            let setting = Setting { place: &place, syntax: Syntax::of(place.file_name())?, outer };
            let reading = match text.len() > MAX_FILE_MIB << 20 {
                true => {
                    walk::unreadable(&place.path, &format!("it is larger than {MAX_FILE_MIB} MiB"))
                }
                false => agents::read(&setting, text).0,
            };
            Some((place.path, Stamped { stamp: None, value: Arc::new(reading) }))
        });
        self.readings.par_extend(readings);
        Self { has_fleet_folder: true, ..self }
    }
}
