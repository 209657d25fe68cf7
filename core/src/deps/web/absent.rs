//! What stands for the web in a build without the feature `deps`.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use super::address::Address;
use crate::context::Base;
use crate::diagnostic::{Code, Diagnostic, Error, Result};

pub(super) struct Web<'a>(PhantomData<&'a Base>);

impl<'a> Web<'a> {
    pub(super) fn new(_: &'a Base) -> Self {
        Self(PhantomData)
    }

    pub(super) fn json<T>(&self, address: &Address) -> Result<Option<T>> {
        Err(refused(address))
    }

    pub(super) fn unpack(&self, address: &Address, _: &Path) -> Result<PathBuf> {
        Err(refused(address))
    }
}

fn refused(address: &Address) -> Error {
    let message = format!("this build of weirline cannot download {address}");
    let problem = Diagnostic::new(Code::Unsupported, message);
    problem.with_hint("turn on its cargo feature `deps`").into()
}
