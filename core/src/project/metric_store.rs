//! Opens the metric store.

use std::collections::BTreeMap;
use std::path::Path;

use super::{OpenOptions, Project};
use crate::context::Verb;
use crate::diagnostic::{Code, Error, Result};
use crate::host::{self, Host};
use crate::manifest::{Late, StorePolicy};
use crate::online::{Addresses, MetricStore};

pub(super) fn addresses(
    policy: &StorePolicy,
    render: impl Fn(&Late) -> Result<String>,
) -> Result<Addresses> {
    let [url, search_url] =
        [&policy.url, &policy.search_url].map(|it| it.as_ref().map(&render).transpose());
    Ok(Addresses {
        url: url?,
        search_url: search_url?.filter(|it| !it.is_empty()),
    })
}

impl MetricStore {
    /// Opens `sqlite://<path>`, or the store of a weirline.yml, by its path or its folder's.
    pub fn open(place: impl AsRef<Path>) -> Result<Self> {
        let place = place.as_ref();
        if let Some(url) = place.to_str().filter(|it| it.contains("://")) {
            return Self::connect(url, None);
        }
        let folder = match place.is_dir() {
            true => place,
            false if place.is_file() && place.ends_with("weirline.yml") => {
                &place.with_file_name(".")
            }
            false => {
                return Err(Error::new(
                    Code::InvalidOption,
                    // It may be a mistyped URL, with its password.
                    "that is neither a store's URL, a weirline.yml nor a project's folder",
                ));
            }
        };
        let project = Project::unloaded(folder, OpenOptions::default())?;
        let (loader, host) = (&project.inner.loader, Host::capture(&BTreeMap::new()));
        project.own_call(Verb::Parse, |call| {
            let (policy, render) = loader.store_policy(&host, &call.invocation)?;
            Self::at(addresses(&policy, render)?, &loader.folder, &host)
        })
    }

    /// Opens `sqlite://<path>`, or `mongodb://<host>/<database>` with the address of OpenSearch or Elasticsearch.
    pub fn connect(url: &str, search_url: Option<&str>) -> Result<Self> {
        let addresses = Addresses {
            url: Some(url.to_owned()),
            search_url: search_url.map(str::to_owned),
        };
        Self::at(
            addresses,
            &host::absolute(Path::new("."))?,
            &Host::capture(&BTreeMap::new()),
        )
    }
}
