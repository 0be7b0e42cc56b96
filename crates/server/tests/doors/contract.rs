//! The checked-in contract. `UPDATE_EXPECT=1 cargo test --workspace` rewrites it.

use expect_test::expect_file;

#[test]
fn the_openapi_file_is_current() {
    expect_file!["../../../../docs/openapi.json"].assert_eq(&fleetbook_server::api::openapi_json());
}
