//! What is particular to a warehouse that needs a server. `make test-services` runs these.

mod cloud;
mod postgres;
