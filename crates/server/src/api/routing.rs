//! One list of handlers gives both the router and the OpenAPI document.
//!
//! The document is made only when it is asked for, since making it would double an idle server's own memory.

use axum::{Router, handler::Handler, routing::on};
use utoipa::{Path, openapi::OpenApi};
use utoipa_axum::{
    PathItemExt,
    router::{OpenApiRouter, UtoipaMethodRouter},
};

use crate::front::Shared;

type Description = fn() -> UtoipaMethodRouter<Shared>;

#[derive(Default)]
pub struct Routes {
    pub router: Router<Shared>,
    descriptions: Vec<Description>,
}

/// The [`Routes`] of handlers that have `#[utoipa::path]`, each given as `module::name`.
macro_rules! routes {
    ($($module:ident::$name:ident),+ $(,)?) => {
        pastey::paste! {
            $crate::api::routing::Routes::default()$(
                .with::<$module::[<__path_ $name>], _>($module::$name, || utoipa_axum::routes!($module::$name))
            )+
        }
    };
}
pub(super) use routes;

impl Routes {
    pub fn with<P: Path, T: 'static>(
        mut self,
        handler: impl Handler<T, Shared>,
        description: Description,
    ) -> Self {
        for method in P::methods() {
            self.router =
                self.router.route(&P::path(), on(method.to_method_filter(), handler.clone()));
        }
        self.descriptions.push(description);
        self
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.descriptions.extend(other.descriptions);
        Self { router: self.router.merge(other.router), ..self }
    }

    pub fn described_in(self, document: OpenApi) -> OpenApi {
        let each = self.descriptions.into_iter().map(|describe| describe());
        each.fold(OpenApiRouter::with_openapi(document), OpenApiRouter::routes).into_openapi()
    }
}
