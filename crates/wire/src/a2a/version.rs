//! The two versions of A2A, and what each calls its methods.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V03,
    V1,
}

impl Version {
    /// Reads a card's or a header's version. A patch number changes nothing on the wire, and 0.2
    /// has the methods and shapes of 0.3.
    pub fn read(text: &str) -> Option<Self> {
        let mut numbers = text.trim().split('.');
        match (numbers.next()?, numbers.next()) {
            ("0", Some("2" | "3")) => Some(Self::V03),
            ("1", _) => Some(Self::V1),
            _ => None,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::V03 => "0.3",
            Self::V1 => "1.0",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Send,
    Stream,
    Get,
    List,
    Cancel,
    Subscribe,
}

impl Method {
    const ALL: [Self; 6] =
        [Self::Send, Self::Stream, Self::Get, Self::List, Self::Cancel, Self::Subscribe];

    /// The JSON-RPC method of that name, and the version that calls it so.
    pub fn read(name: &str) -> Option<(Self, Version)> {
        let all = Self::ALL.into_iter().flat_map(|it| [(it, Version::V1), (it, Version::V03)]);
        all.into_iter().find(|(method, version)| method.name(*version) == name)
    }

    pub fn name(self, version: Version) -> &'static str {
        let (old, new) = match self {
            Self::Send => ("message/send", "SendMessage"),
            Self::Stream => ("message/stream", "SendStreamingMessage"),
            Self::Get => ("tasks/get", "GetTask"),
            Self::List => ("tasks/list", "ListTasks"),
            Self::Cancel => ("tasks/cancel", "CancelTask"),
            Self::Subscribe => ("tasks/resubscribe", "SubscribeToTask"),
        };
        if version == Version::V03 { old } else { new }
    }
}
