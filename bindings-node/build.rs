//! Leaves Node's symbols for the process to provide.

fn main() {
    napi_build::setup();
}
