//! MongoDB's driver, on threads of its own. Those of its blocking client would be lost in a fork, for good.

use futures_util::TryStreamExt;
use mongodb::bson::Document;
use mongodb::{Client, Cursor, Database};
use tokio::runtime::{Builder, Runtime};

use crate::diagnostic::{Code, Error, Result};

pub(super) struct Link {
    /// Absent only while it is dropped.
    parts: Option<(Database, Runtime)>,
    process: u32,
}

impl Link {
    pub(super) fn open(url: &str) -> Result<Self> {
        let invalid = |what: &str| {
            Error::new(
                Code::InvalidOption,
                format!("the address of MongoDB {what}"),
            )
        };
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .map_err(super::failed)?;
        let database = runtime.block_on(async {
            // The driver's message would quote the address, with its password.
            let client = Client::with_uri_str(url)
                .await
                .map_err(|_| invalid("cannot be read or resolved"))?;
            client
                .default_database()
                .ok_or_else(|| invalid("must end in a database, as in mongodb://host/metrics"))
        })?;
        Ok(Self {
            parts: Some((database, runtime)),
            process: std::process::id(),
        })
    }

    fn parts(&self) -> &(Database, Runtime) {
        self.parts.as_ref().expect("only `drop` takes them")
    }

    pub(super) fn database(&self) -> &Database {
        &self.parts().0
    }

    pub(super) fn wait<T>(&self, action: impl IntoFuture<Output = T>) -> T {
        self.parts().1.block_on(async { action.await })
    }

    pub(super) fn all(
        &self,
        find: impl IntoFuture<Output = mongodb::error::Result<Cursor<Document>>>,
    ) -> mongodb::error::Result<Vec<Document>> {
        self.wait(async { find.await?.try_collect().await })
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        match self.parts.take() {
            Some((database, runtime)) if self.process == std::process::id() => {
                let entered = runtime.enter();
                drop(database);
                drop(entered);
                runtime.shutdown_background();
            }
            inherited => std::mem::forget(inherited),
        }
    }
}
