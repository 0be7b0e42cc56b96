//! A card in force, and where it came from.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Card, Format, Overlay};
use crate::{
    declaration::FilePlace,
    flow::FlowLink,
    identity::AgentId,
    text::{Text, TextId},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HeldCard {
    /// What is in force. Its instructions are kept apart.
    pub card: Arc<Card>,
    pub source: CardSource,
    pub instructions: Option<TextId>,
    pub avatar: Option<TextId>,
    pub file: Option<Box<CardFile>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flow: Option<Box<FlowLink>>,
}

words! {
    /// A `file` is in the fleet folder, and a `scan` card's file in a folder that only describes.
    /// A `spawn` card is made for a sub-agent; an `instance` runs under another agent's card.
    CardSource { File = "file", Scan = "scan", Api = "api", Spawn = "spawn", Instance = "instance" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CardFile {
    pub place: FilePlace,
    pub format: Format,
    /// What the file says, where that is not what is in force.
    declared: Option<Arc<Card>>,
    pub overlay: Option<Arc<Overlay>>,
}

impl HeldCard {
    pub fn new(card: Arc<Card>, source: CardSource) -> Self {
        Self { card, source, instructions: None, avatar: None, file: None, flow: None }
    }

    /// A card as someone wrote it, and its instructions, which the caller must store.
    pub fn written(mut card: Card, source: CardSource) -> (Self, Option<Text>) {
        let text = card.instructions.take().map(Text::from);
        let instructions = text.as_ref().map(|text| text.id);
        (Self { instructions, ..Self::new(Arc::new(card), source) }, text)
    }

    /// As [`Self::written`], for a card in a file. It is in force only once it is [`Self::settled`].
    pub fn from_file(card: Card, place: FilePlace, format: Format) -> (Self, Option<Text>) {
        let source = if place.is_scanned { CardSource::Scan } else { CardSource::File };
        let (held, text) = Self::written(card, source);
        let file = CardFile { place, format, declared: None, overlay: None };
        (Self { file: Some(Box::new(file)), ..held }, text)
    }

    /// What a file's card puts in force under `id`: no more than a description if the file was
    /// scanned, and then whatever the operator's overlay says.
    pub(crate) fn settled(&self, id: &AgentId, overlay: Option<&Arc<Overlay>>) -> Self {
        let declared = self.declared();
        let mut card = match self.source {
            CardSource::Scan => Cow::Owned(declared.described()),
            _ => Cow::Borrowed(&**declared),
        };
        if card.id != *id {
            card.to_mut().id = id.clone();
        }
        let mut held = self.clone();
        held.card = match overlay.map(|overlay| Cow::Owned(overlay.over(&card))).unwrap_or(card) {
            Cow::Owned(card) if card != **declared => Arc::new(card),
            _ => Arc::clone(declared),
        };
        let is_as_declared = Arc::ptr_eq(&held.card, declared);
        if let Some(file) = &mut held.file {
            file.declared = (!is_as_declared).then(|| Arc::clone(declared));
            file.overlay = overlay.cloned();
        }
        held
    }

    /// Whether someone wrote this card, rather than Fleetbook deriving it from another.
    pub fn is_declared(&self) -> bool {
        matches!(self.source, CardSource::File | CardSource::Scan | CardSource::Api)
    }

    /// The card as its author wrote it.
    pub fn declared(&self) -> &Arc<Card> {
        self.file.as_ref().and_then(|file| file.declared.as_ref()).unwrap_or(&self.card)
    }

    pub fn place(&self) -> Option<&FilePlace> {
        self.file.as_ref().map(|file| &file.place)
    }

    pub fn path(&self) -> Option<&str> {
        self.place().map(|place| place.path.as_str())
    }

    /// The file that the card's `key` comes from: its overlay's, or its own.
    pub fn path_of(&self, key: &str) -> Option<String> {
        let overlay = self.overlay().filter(|overlay| overlay.gives(key));
        overlay.map(|overlay| overlay.path.as_str()).or(self.path()).map(str::to_owned)
    }

    pub fn overlay(&self) -> Option<&Arc<Overlay>> {
        self.file.as_ref()?.overlay.as_ref()
    }

    /// The long texts that the card refers to.
    pub fn texts(&self) -> impl Iterator<Item = TextId> + use<> {
        self.instructions
            .into_iter()
            .chain(self.avatar)
            .chain(self.flow.as_ref().map(|it| it.draft.id))
    }

    pub fn format(&self) -> Format {
        self.file.as_ref().map_or(Format::Card, |file| file.format)
    }

    /// Whether Fleetbook itself answers calls to it, from its flow or its instructions.
    pub fn is_built_in(&self) -> bool {
        self.card.endpoint().is_none()
            && (self.flow.is_some() || self.instructions.is_some() && self.is_vouched_for())
    }

    /// What a scanned folder only describes is not run, unless an overlay extends it.
    pub fn is_vouched_for(&self) -> bool {
        self.source != CardSource::Scan || self.overlay().is_some()
    }

    /// Whether the card waits in the library until it is activated.
    pub fn is_library(&self) -> bool {
        self.place().is_some_and(FilePlace::is_in_library)
    }

    /// What a scanned file asks for and does not get.
    pub fn inert(&self) -> Map<String, Value> {
        if self.source != CardSource::Scan {
            return Map::new();
        }
        let (mut asked, given) = (self.declared().stated(), self.declared().described().stated());
        asked.retain(|key, value| given.get(key) != Some(value));
        asked
    }
}
