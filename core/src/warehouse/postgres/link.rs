//! A connection's socket, served by a thread of its own.
//!
//! Callers only wait on channels, so they may be on any thread, even one of another async runtime.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use futures_util::future::{Either, select};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{sleep, timeout};
use tokio_postgres::error::{DbError, SqlState};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{CancelToken, Client, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::error::describe;
use super::profile::Profile;
use crate::diagnostic::Error;
use crate::warehouse::Interrupt;
use crate::warehouse::stop::cancelled;

const POLL: Duration = Duration::from_millis(25);
/// How long a server has to obey a cancel request before the socket is closed on it.
const PATIENCE: Duration = Duration::from_secs(5);

const IDLE: u8 = 0;
const RUNNING: u8 = 1;
const INTERRUPTED: u8 = 2;

type Wire =
    tokio_postgres::Connection<Socket, <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream>;

pub(super) enum Refusal {
    /// Another attempt may succeed.
    Passing(Error),
    Final(Error),
}

enum Order {
    Cancel,
    Close,
}

pub(super) struct Link {
    // Dropped first, which tells the server goodbye before the thread is stopped.
    pub(super) client: Client,
    driver: Driver,
}

struct Driver {
    state: Arc<AtomicU8>,
    was_interrupted: AtomicBool,
    orders: UnboundedSender<Order>,
    thread: Option<JoinHandle<()>>,
}

impl Link {
    pub(super) fn open(
        profile: &Profile,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Self, Refusal> {
        let failed =
            |cause: &dyn std::fmt::Display| Refusal::Final(profile.unreachable(&cause.to_string()));
        let (orders, inbox) = unbounded_channel();
        let (answer, answered) = mpsc::channel();
        let service = Service {
            profile: profile.clone(),
            tls: profile.tls.connector().map_err(Refusal::Final)?,
            state: Arc::default(),
            inbox,
        };
        let state = Arc::clone(&service.state);
        let thread = std::thread::Builder::new().name("weirline-postgres".to_owned());
        let thread = thread
            .spawn(move || service.run(&answer))
            .map_err(|cause| failed(&cause))?;
        let driver = Driver {
            state,
            was_interrupted: AtomicBool::new(false),
            orders,
            thread: Some(thread),
        };
        loop {
            match answered.recv_timeout(POLL) {
                Ok(client) => {
                    return Ok(Self {
                        client: client?,
                        driver,
                    });
                }
                Err(_) if is_cancelled() => return Err(Refusal::Final(cancelled())),
                Err(RecvTimeoutError::Timeout) => {}
                Err(cause) => return Err(failed(&cause)),
            }
        }
    }

    /// From now until `finish`, an interrupt cancels what the server is doing.
    pub(super) fn start(&self) {
        self.driver.state.store(RUNNING, Ordering::SeqCst);
    }

    pub(super) fn finish(&self) {
        if self.driver.state.swap(IDLE, Ordering::SeqCst) == INTERRUPTED {
            self.driver.was_interrupted.store(true, Ordering::SeqCst);
        }
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.driver.state.load(Ordering::SeqCst) == INTERRUPTED
    }

    /// A cancel request that is still on its way would stop whatever the connection does next.
    pub(super) fn is_reusable(&self) -> bool {
        !self.client.is_closed() && !self.driver.was_interrupted.load(Ordering::SeqCst)
    }

    pub(super) fn interrupt(&self) -> Interrupt {
        let (state, orders) = (Arc::clone(&self.driver.state), self.driver.orders.clone());
        Arc::new(move || {
            if state
                .compare_exchange(RUNNING, INTERRUPTED, Ordering::SeqCst, Ordering::SeqCst)
                .is_ok()
            {
                let _ = orders.send(Order::Cancel);
            }
        })
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let _ = self.orders.send(Order::Close);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// What the thread owns.
struct Service {
    profile: Profile,
    tls: MakeRustlsConnect,
    state: Arc<AtomicU8>,
    inbox: UnboundedReceiver<Order>,
}

impl Service {
    fn run(self, answer: &mpsc::Sender<Result<Client, Refusal>>) {
        match tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
        {
            Ok(runtime) => {
                runtime.block_on(self.serve(answer));
                // A name lookup cannot be interrupted, and must not be waited for.
                runtime.shutdown_background();
            }
            Err(cause) => {
                let error = self.profile.unreachable(&cause.to_string());
                let _ = answer.send(Err(Refusal::Final(error)));
            }
        }
    }

    async fn serve(mut self, answer: &mpsc::Sender<Result<Client, Refusal>>) {
        let connecting = connect(&self.profile, &self.tls);
        let connected = match select(pin!(connecting), pin!(self.inbox.recv())).await {
            Either::Left((connected, _)) => connected,
            Either::Right(_) => return,
        };
        let (client, wire) = match connected {
            Ok(both) => both,
            Err(refusal) => return drop(answer.send(Err(refusal))),
        };
        let token = client.cancel_token();
        drop(answer.send(Ok(client)));
        select(pin!(wire), pin!(self.obey(&token))).await;
    }

    /// Ends when the socket is to be closed.
    async fn obey(&mut self, token: &CancelToken) {
        while let Some(Order::Cancel) = self.inbox.recv().await {
            if timeout(PATIENCE, self.cancel_until_idle(token))
                .await
                .is_err()
            {
                return;
            }
        }
        // The server would not notice the closed socket until its statement had ended.
        if self.state.load(Ordering::SeqCst) != IDLE {
            let _ = timeout(PATIENCE, token.cancel_query(self.tls.clone())).await;
        }
    }

    /// The server ignores a request that overtakes its statement, so it is repeated.
    async fn cancel_until_idle(&self, token: &CancelToken) {
        while self.state.load(Ordering::SeqCst) == INTERRUPTED {
            let _ = token.cancel_query(self.tls.clone()).await;
            if !self.inbox.is_empty() {
                return;
            }
            sleep(POLL * 4).await;
        }
    }
}

async fn connect(profile: &Profile, tls: &MakeRustlsConnect) -> Result<(Client, Wire), Refusal> {
    let mut causes: Vec<String> = Vec::new();
    let mut is_final = false;
    for mode in profile.tls.attempts() {
        let mut config = profile.config.clone();
        let connecting = config.ssl_mode(*mode).connect(tls.clone());
        match timeout(profile.timeout.unwrap_or(Duration::MAX), connecting).await {
            Ok(Ok(both)) => return Ok(both),
            Ok(Err(cause)) => {
                is_final |= cause.as_db_error().is_some_and(refuses_the_login);
                causes.push(describe(&cause));
            }
            Err(_) => {
                causes.push("there was no answer within 'connect_timeout'".to_owned());
                break;
            }
        }
    }
    causes.dedup();
    let error = profile.unreachable(&causes.join("; then: "));
    Err(if is_final {
        Refusal::Final(error)
    } else {
        Refusal::Passing(error)
    })
}

fn refuses_the_login(error: &DbError) -> bool {
    error.code().code().starts_with("28") || *error.code() == SqlState::INVALID_CATALOG_NAME
}
