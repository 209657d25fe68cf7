//! dbt's package hub: which versions there are, and which one to take.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use semver::Version;
use serde::Deserialize;
use serde_json::Value as Json;

use super::address::Address;
use super::fetch::Contents;
use super::problem;
use super::requirement::{Requirement, Source};
use super::resolve::Pinned;
use super::version::{self, Bound};
use super::web::Web;
use crate::context::Base;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::artifact::DBT_VERSION;

const DEFAULT_URL: &str = "https://hub.getdbt.com/";
const VERSIONS_SHOWN: usize = 8;

/// `api/v1/<owner>/<name>.json`.
#[derive(Deserialize)]
struct Listing {
    versions: BTreeMap<String, Release>,
    redirectnamespace: Option<String>,
    redirectname: Option<String>,
}

#[derive(Deserialize)]
struct Release {
    name: String,
    packages: Option<Vec<Json>>,
    downloads: Downloads,
    #[serde(default)]
    require_dbt_version: Json,
}

#[derive(Deserialize)]
struct Downloads {
    tarball: String,
}

impl Release {
    fn fits_dbt(&self) -> bool {
        let ranges = match &self.require_dbt_version {
            Json::Array(ranges) => ranges,
            one => std::slice::from_ref(one),
        };
        let texts = ranges
            .iter()
            .filter_map(Json::as_str)
            .flat_map(|it| it.split(','));
        let mut bounds = texts.filter_map(|text| Bound::parse(text.trim()));
        version::parse(DBT_VERSION).is_none_or(|ours| bounds.all(|bound| bound.allows(&ours)))
    }
}

pub(super) struct Hub<'a> {
    base: &'a Base,
    listings: HashMap<String, Listing>,
}

impl<'a> Hub<'a> {
    pub(super) fn new(base: &'a Base) -> Self {
        Self {
            base,
            listings: HashMap::default(),
        }
    }

    fn address(&self, url: &str) -> Address {
        Address::new(url, url, &self.base.foundation.secrets)
    }

    fn endpoint(&self, name: &str) -> Address {
        let given = self.base.foundation.host.var("DBT_PACKAGE_HUB_URL");
        let hub = given.filter(|url| !url.is_empty()).unwrap_or(DEFAULT_URL);
        self.address(&format!("{}/api/v1/{name}.json", hub.trim_end_matches('/')))
    }

    /// The latest version that all of `asked` accept.
    pub(super) fn pin(
        &mut self,
        web: &Web,
        package: &str,
        asked: &[Requirement],
    ) -> Result<Pinned> {
        if !self.listings.contains_key(package) {
            let listing = self.listing(web, package, &asked[0])?;
            self.listings.insert(package.to_owned(), listing);
        }
        let usable = self.usable(&self.listings[package], asked);
        let fits = |version| asked.iter().flat_map(bounds).all(|it| it.allows(version));
        let Some(position) = usable.iter().position(|(version, ..)| fits(version)) else {
            return Err(conflict(asked, &usable, &self.listings[package]));
        };
        let (_, version, release) = usable[position];
        let (asker, secrets) = (
            format!("{package} {version}"),
            &self.base.foundation.secrets,
        );
        let need =
            |entry| Requirement::read((entry, entry), &asker, asked[0].place.clone(), secrets);
        Ok(Pinned {
            requirement: asked[0].clone(),
            name: release.name.clone(),
            version: Some(version.clone()),
            newer_version: (position > 0).then(|| usable[0].1.clone()),
            contents: Contents::Archive(self.address(&release.downloads.tarball)),
            needs: release.packages.iter().flatten().map(need).try_collect()?,
        })
    }

    fn listing(&self, web: &Web, package: &str, first: &Requirement) -> Result<Listing> {
        let Some(listing) = web.json::<Listing>(&self.endpoint(package))? else {
            let index: Vec<String> = web.json(&self.endpoint("index"))?.unwrap_or_default();
            let problem =
                Diagnostic::new(Code::Package, format!("the hub has no package {package}"));
            let hint = "check its name, and DBT_PACKAGE_HUB_URL if that is set";
            let names = index.iter().map(String::as_str);
            return Err(problem.with_near_match(package, names, hint).into());
        };
        let (owner, name) = package.split_once('/').unwrap_or_default();
        let owner = listing.redirectnamespace.as_deref().unwrap_or(owner);
        let moved = format!(
            "{owner}/{}",
            listing.redirectname.as_deref().unwrap_or(name)
        );
        if moved != package {
            let message = format!("{package}, which {} asks for, is now {moved}", first.asker);
            let warning = first.placed(problem(message, "later versions have only the new name"));
            self.base
                .invocation
                .warn_or_fail("PackageRedirectDeprecation", warning)?;
        }
        Ok(listing)
    }

    /// The latest first.
    fn usable<'l>(&self, listing: &'l Listing, asked: &[Requirement]) -> Vec<Usable<'l>> {
        let check = self.base.foundation.host.var("DBT_VERSION_CHECK");
        let is_off = |value: &str| ["0", "false", "no", "off"].contains(&&*value.to_lowercase());
        // As in dbt, only the first to ask can set `install_prerelease`.
        let prereleases = matches!(
            asked[0].source,
            Source::Hub {
                prereleases: true,
                ..
            }
        ) || asked.iter().flat_map(bounds).any(Bound::names_prerelease);
        listing
            .versions
            .iter()
            .filter(|(_, release)| check.is_some_and(is_off) || release.fits_dbt())
            .filter_map(|(text, release)| Some((version::parse(text)?, text, release)))
            .filter(|(version, ..)| prereleases || version.pre.is_empty())
            .sorted_by(|a, b| b.0.cmp(&a.0))
            .collect()
    }
}

/// A version, the hub's spelling of it, and its release.
type Usable<'a> = (Version, &'a String, &'a Release);

fn bounds(requirement: &Requirement) -> &[Bound] {
    match &requirement.source {
        Source::Hub { bounds, .. } => bounds,
        _ => &[],
    }
}

fn conflict(asked: &[Requirement], usable: &[Usable<'_>], listing: &Listing) -> Error {
    let wish = |it: &Requirement| format!("{} asks for {}", it.asker, bounds(it).iter().join(", "));
    let wishes = asked.iter().map(wish).unique().join("; ");
    let message = format!("no version of {} fits: {wishes}", asked[0].source);
    let mut hint = match usable.iter().take(VERSIONS_SHOWN).map(|it| it.1).join(", ") {
        latest if latest.is_empty() => "it has no stable version to offer".to_owned(),
        latest => format!("its latest versions are {latest}"),
    };
    if !listing.versions.values().all(Release::fits_dbt) {
        hint += &format!("; those that exclude dbt {DBT_VERSION} need DBT_VERSION_CHECK=false");
    }
    problem(message, hint).into()
}
