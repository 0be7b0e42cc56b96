//! Mixed load on three replicas, while they, PostgreSQL and NATS fail in a seeded order.
//!
//! `FLEETBOOK_TEST_SEED` gives another order, and another choice of replica for each request.

mod history;
mod load;

use std::time::Duration;

use futures_util::future::join_all;
use nix::sys::signal::Signal;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};
use tokio::{process::Command, time::sleep};

use self::load::Load;
use super::{KEY, Site, wait_for_replicas};
use crate::support::{Api, Process, Server, free_port, wait_until};

const TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy)]
enum Fault {
    /// It comes back only once the others have buried it.
    KillLeader,
    KillAndRestart,
    /// For longer than the agents' timeout, and not for long enough to be buried.
    Pause,
    PauseLeaderUntilBuried,
    Drain,
    RestartPostgres,
    RestartNats,
}

struct Rig {
    site: Site,
    ports: [u16; 3],
    servers: [Option<Server>; 3],
    nats_port: u16,
    nats: Option<Process>,
}

#[tokio::test]
#[ignore = "needs nats-server and PostgreSQL's programs; scripts/test runs it"]
async fn whatever_fails_the_recorded_history_keeps_every_promise() {
    use Fault::*;
    let seed = std::env::var("FLEETBOOK_TEST_SEED").map_or(12, |it| it.parse().unwrap());
    let mut random = StdRng::seed_from_u64(seed);
    let mut faults = [
        KillLeader,
        KillAndRestart,
        Pause,
        PauseLeaderUntilBuried,
        Drain,
        RestartPostgres,
        RestartNats,
    ];
    faults.shuffle(&mut random);

    let mut rig = Rig::start().await;
    let apis = rig.ports.map(|port| Api::new(&format!("http://127.0.0.1:{port}"), KEY));
    let load = Load::prepare(apis.clone(), rig.nats_port, seed).await;
    tokio::join!(load.run(), async {
        for fault in faults {
            load.progress().await;
            println!("seed {seed}: {fault:?}");
            rig.suffer(fault, &apis, random.random_range(0..3)).await;
        }
        load.progress().await;
        load.wind_down().await;
    });
    load.history.into_inner().check(&apis, &rig.site.postgres).await;
}

impl Rig {
    async fn start() -> Self {
        let (site, ports) = (Site::start().await, [(); 3].map(|()| free_port()));
        let mut rig =
            Self { site, ports, servers: Default::default(), nats_port: free_port(), nats: None };
        rig.nats_start().await;
        let servers = join_all((0..3).map(|place| rig.serve(place))).await;
        rig.servers.iter_mut().zip(servers).for_each(|(place, server)| *place = Some(server));
        rig
    }

    async fn serve(&self, place: usize) -> Server {
        let (port, nats, timeout) = (self.ports[place], self.nats_port, TIMEOUT.as_millis());
        let flags = format!(
            "--listen 127.0.0.1:{port} --nats nats://127.0.0.1:{nats} --heartbeat-timeout-ms {timeout}"
        );
        self.site.serve(&format!("replica-{place}"), &flags).await
    }

    async fn nats_start(&mut self) {
        let mut command = Command::new("nats-server");
        command.args(["-js", "-a", "127.0.0.1", "-p", &self.nats_port.to_string(), "-sd"]);
        let mut nats = Process::start(command.arg(self.site.home.path("nats")));
        nats.wait_for("Server is ready").await;
        self.nats = Some(nats);
    }

    async fn suffer(&mut self, fault: Fault, apis: &[Api; 3], any: usize) {
        let replicas = wait_for_replicas(&apis[0], 3).await;
        let leads = |port: &u16| replicas[0]["address"] == format!("127.0.0.1:{port}");
        let leader = self.ports.iter().position(leads).unwrap();
        let survivor = &apis[(leader + 1) % 3];
        let signal =
            |place: usize, signal| self.servers[place].as_ref().unwrap().process.signal(signal);
        match fault {
            Fault::KillLeader => {
                self.servers[leader].take().unwrap().kill().await;
                wait_for_replicas(survivor, 2).await;
            }
            Fault::KillAndRestart => self.servers[any].take().unwrap().kill().await,
            Fault::Pause => {
                signal(any, Signal::SIGSTOP);
                sleep(TIMEOUT.mul_f64(1.2)).await;
                signal(any, Signal::SIGCONT);
            }
            Fault::PauseLeaderUntilBuried => {
                signal(leader, Signal::SIGSTOP);
                wait_for_replicas(survivor, 2).await;
                signal(leader, Signal::SIGCONT);
            }
            Fault::Drain => drop(self.servers[any].take().unwrap().stop().await),
            Fault::RestartPostgres => {
                self.site.postgres.crash().await;
                self.site.postgres.resume().await;
            }
            Fault::RestartNats => {
                self.nats.take().unwrap().end_with(Signal::SIGKILL).await;
                self.nats_start().await;
            }
        }
        if let Some(place) = self.servers.iter().position(Option::is_none) {
            self.servers[place] = Some(self.serve(place).await);
        }
        for api in apis {
            wait_until("readiness", async || api.status("/health").await == 200).await;
        }
    }
}
