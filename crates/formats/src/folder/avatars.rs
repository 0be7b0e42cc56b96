//! Finds each card's avatar, and makes it inert.
//!
//! A card's path is only ever matched against the files that the walk found, so no card can make
//! the server read or serve any other.

use std::collections::HashSet;

use fleetbook_model::{
    card::HeldCard,
    text::{Text, TextId},
};

use super::{Files, walk::Found};
use crate::agents::Content;

const MAX_BYTES: usize = 256 * 1024;

pub fn is_image(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| ending.eq_ignore_ascii_case("svg"))
}

/// The images that a card may mean. A project's other pictures are not read.
pub fn among<'a>(
    mut images: Vec<Found>,
    contents: impl Iterator<Item = &'a Content>,
) -> Vec<Found> {
    let named = contents.filter_map(|content| match content {
        Content::Card(held) => held.card.avatar.as_deref(),
        Content::Overlay(overlay) => overlay.avatar(),
        _ => None,
    });
    let names: HashSet<&str> = named.filter_map(|path| path.rsplit(['/', '\\']).next()).collect();
    images.retain(|Found { place, .. }| {
        names.contains(place.file_name()) || place.folders().take(2).any(|it| it == "avatars")
    });
    images
}

/// The image without its scripts, and without its links to anything outside it.
pub fn read(found: &Found) -> (Result<TextId, String>, Option<Text>) {
    let cleaned = super::text(&found.file).map_err(|(_, cause)| cause).and_then(|svg| {
        if svg.len() > MAX_BYTES {
            return Err("is larger than the limit of 256 KiB".to_owned());
        }
        let (mut filter, mut inert) = (svg_hush::Filter::new(), Vec::new());
        filter.set_data_url_filter(svg_hush::data_url_filter::allow_standard_images);
        filter.set_content_type_header("image/svg+xml; charset=utf-8");
        filter.filter(svg.as_bytes(), &mut inert).map_err(|_| "is not an SVG image".to_owned())?;
        Ok(Text::from(String::from_utf8_lossy(&inert).into_owned()))
    });
    (cleaned.as_ref().map(|text| text.id).map_err(String::clone), cleaned.ok())
}

impl Files {
    /// The card's own image, or else `avatars/library/ID.svg` or `avatars/ID.svg`. Each is looked
    /// for beside the card, and then in each folder above it. The error is a warning's words.
    pub(super) fn avatar_of(&self, held: &HeldCard) -> Result<Option<TextId>, String> {
        let (Some(place), id) = (held.place(), &held.card.id) else { return Ok(None) };
        let overlay = held.overlay().map(|overlay| above(&overlay.path, 0)).into_iter().flatten();
        let fleet_folder = "";
        let folders: Vec<&str> =
            overlay.chain(above(&place.path, place.root_length)).chain([fleet_folder]).collect();
        let find = |path: &str| {
            folders.iter().find_map(|folder| self.images.get_key_value(&joined(folder, path)))
        };
        let found = match held.card.avatar.as_deref().filter(|path| !path.is_empty()) {
            Some(path) => {
                // The path may start above the folder that was given, at its project's root.
                let path = path.replace('\\', "/");
                let tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
                let found = [&*path].into_iter().chain(tails).find_map(find);
                Some(found.ok_or_else(|| format!("names {path}, but there is no such SVG file"))?)
            }
            None if self.images.is_empty() => None,
            None => find(&format!("avatars/library/{id}.svg"))
                .or_else(|| find(&format!("avatars/{id}.svg"))),
        };
        let image = found.map(|(path, image)| {
            image.value.clone().map_err(|cause| format!("is {path}, which {cause}"))
        });
        image.transpose()
    }
}

/// The folders that `path` is in, nearest first, down to the one that is `shortest` bytes long.
fn above(path: &str, shortest: usize) -> impl Iterator<Item = &str> {
    let ends = path.rmatch_indices('/').map(|(at, _)| at + 1);
    ends.take_while(move |end| *end >= shortest).map(|end| &path[..end])
}

fn joined(mut folder: &str, mut path: &str) -> String {
    path = path.trim_start_matches("./");
    while let Some(rest) = path.strip_prefix("../") {
        (folder, path) = (above(folder, 0).nth(1).unwrap_or_default(), rest);
    }
    format!("{folder}{path}")
}
