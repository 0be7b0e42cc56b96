//! The servers that share a database. They agree on this as on anything else, by a transaction.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    net::SocketAddr,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    identity::{AgentNumber, KeyId},
    presence::Silence,
    time::Timestamp,
};

/// One run of a server's process.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ReplicaId(pub u32);

impl fmt::Display for ReplicaId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:08x}", self.0)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replica {
    pub id: ReplicaId,
    /// Drawn each time that it joins. It marks its events and its calls.
    pub epoch: u32,
    pub doorway: Doorway,
    pub version: String,
    pub joined_at: Timestamp,
    pub is_draining: bool,
    /// The operator key in its data folder.
    pub local_key: Option<KeyId>,
    /// The mission whose diff it is applying.
    pub applying: Option<i64>,
}

/// Where the other replicas reach one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Doorway {
    pub address: SocketAddr,
    pub is_tls: bool,
}

/// A server that is running.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = Replica)]
pub struct ReplicaView {
    pub id: String,
    /// Where the other replicas reach it.
    pub address: String,
    pub version: String,
    pub joined_at: Timestamp,
    /// Whether it runs the sweeps, probes, webhook, missions and NATS.
    pub is_leader: bool,
    pub is_draining: bool,
    /// Whether it is the one that answered.
    pub is_this: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cluster {
    /// In the order in which they joined.
    pub replicas: Vec<Replica>,
    /// Since when there has always been one.
    pub since: Option<Timestamp>,
    /// How many have gone without a word, and taken the heartbeats that they last heard with them.
    pub deaths: u64,
    pub roll_call: Option<RollCall>,
    pub silence: Option<Silence>,
    /// Why the webhook's last post failed, if it did.
    pub webhook_failure: Option<String>,
}

/// The leader's question whether anyone has heard of the agents that it finds silent. Each replica
/// strikes out those that it has, so what is left when all have answered has truly been silent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RollCall {
    pub suspects: BTreeSet<AgentNumber>,
    pub answered: BTreeSet<ReplicaId>,
}

impl Cluster {
    pub fn get(&self, id: ReplicaId) -> Option<&Replica> {
        self.replicas.iter().find(|replica| replica.id == id)
    }

    pub fn has_epoch(&self, epoch: u32) -> bool {
        self.replicas.iter().any(|replica| replica.epoch == epoch)
    }

    pub fn peers_of(&self, id: ReplicaId) -> impl Iterator<Item = &Replica> {
        self.replicas.iter().filter(move |replica| replica.id != id)
    }

    /// The one that has been there longest, and is staying.
    pub fn leader(&self) -> Option<&Replica> {
        self.replicas.iter().find(|replica| !replica.is_draining)
    }

    /// The first to join starts afresh.
    pub fn join(&mut self, replica: Replica) {
        self.leave(replica.id);
        if self.replicas.is_empty() {
            *self = Self { since: Some(replica.joined_at), deaths: self.deaths, ..Self::default() };
        }
        self.replicas.push(replica);
    }

    pub fn leave(&mut self, id: ReplicaId) {
        self.replicas.retain(|replica| replica.id != id);
    }

    pub fn bury(&mut self, id: ReplicaId) {
        self.leave(id);
        (self.deaths, self.roll_call) = (self.deaths + 1, None);
    }

    /// The roll call, once everyone has answered it.
    pub fn roll_call_ended(&self) -> Option<&RollCall> {
        let is_over =
            |it: &&RollCall| self.replicas.iter().all(|one| it.answered.contains(&one.id));
        self.roll_call.as_ref().filter(is_over)
    }

    /// Whether no replica but `own` can have heard of `agent` lately.
    pub fn agrees_on_silence(&self, own: ReplicaId, agent: AgentNumber) -> bool {
        self.peers_of(own).next().is_none()
            || self.roll_call_ended().is_some_and(|it| it.suspects.contains(&agent))
    }

    pub fn views(&self, own: ReplicaId) -> Vec<ReplicaView> {
        let view = |replica: &Replica| ReplicaView {
            id: replica.id.to_string(),
            address: replica.doorway.address.to_string(),
            version: replica.version.clone(),
            joined_at: replica.joined_at,
            is_leader: self.leader() == Some(replica),
            is_draining: replica.is_draining,
            is_this: replica.id == own,
        };
        self.replicas.iter().map(view).collect()
    }
}

/// Finds the replicas whose beacons have stopped. It counts our own looks, not time, so neither our
/// pause nor an outage of the database is held against another.
#[derive(Debug, Default)]
pub struct Lookout(BTreeMap<ReplicaId, (i64, u32)>);

impl Lookout {
    pub const INTERVAL: Duration = Duration::from_millis(500);
    const LOOKS_TO_DEATH: u32 = 10;

    /// Takes each replica's count, and gives those that are dead.
    pub fn look(&mut self, counts: BTreeMap<ReplicaId, i64>) -> Vec<ReplicaId> {
        let seen = counts.into_iter().map(|(id, count)| {
            let same = self.0.get(&id).filter(|(last, _)| *last == count);
            (id, (count, same.map_or(0, |(_, looks)| looks + 1)))
        });
        self.0 = seen.collect();
        let dead = self.0.iter().filter(|(_, (_, looks))| *looks >= Self::LOOKS_TO_DEATH);
        dead.map(|(id, _)| *id).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cluster(ids: impl IntoIterator<Item = u32>) -> Cluster {
        let mut cluster = Cluster::default();
        ids.into_iter().for_each(|id| cluster.join(replica(id)));
        cluster
    }

    fn replica(id: u32) -> Replica {
        Replica {
            id: ReplicaId(id),
            epoch: id,
            doorway: Doorway { address: ([127, 0, 0, 1], 1).into(), is_tls: false },
            version: String::new(),
            joined_at: Timestamp::from_millis(0),
            is_draining: false,
            local_key: None,
            applying: None,
        }
    }

    #[test]
    fn the_oldest_that_is_staying_leads_and_one_that_joins_again_goes_last() {
        let leader = |cluster: &Cluster| cluster.leader().map(|it| it.id.0);
        let mut cluster = cluster([7, 3, 5]);
        assert_eq!(leader(&cluster), Some(7));
        cluster.join(replica(7));
        assert_eq!(leader(&cluster), Some(3));
        cluster.replicas[0].is_draining = true;
        assert_eq!(leader(&cluster), Some(5));
    }

    #[test]
    fn a_silence_needs_the_word_of_every_replica_and_a_death_voids_it() {
        let (mut cluster, own, agent) = (cluster([1, 2]), ReplicaId(1), AgentNumber(9));
        assert!(!cluster.agrees_on_silence(own, agent));
        let answered = [own, ReplicaId(2)].into();
        cluster.roll_call = Some(RollCall { suspects: [agent].into(), answered });
        assert!(cluster.agrees_on_silence(own, agent));
        assert!(!cluster.agrees_on_silence(own, AgentNumber(8)));

        cluster.join(replica(3));
        assert!(!cluster.agrees_on_silence(own, agent));
        cluster.bury(ReplicaId(3));
        assert!(!cluster.agrees_on_silence(own, agent));
    }

    #[test]
    fn a_replica_is_dead_after_ten_looks_with_no_change() {
        let mut lookout = Lookout::default();
        let mut look =
            |moving, slow| lookout.look([(ReplicaId(1), moving), (ReplicaId(2), slow)].into());
        assert!((0..10).all(|count| look(count, 0).is_empty()));
        assert!((10..20).all(|count| look(count, 1).is_empty()));
        assert_eq!(look(20, 1), [ReplicaId(2)]);
    }
}
