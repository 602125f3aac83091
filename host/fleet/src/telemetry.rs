//! Logs on standard error, and spans for an OpenTelemetry collector.

use tracing_subscriber::EnvFilter;
use tracing_subscriber::prelude::*;

/// Sends the last spans when it is dropped.
pub struct Telemetry(#[cfg(feature = "otlp")] Option<opentelemetry_sdk::trace::SdkTracerProvider>);

/// Call it before any async runtime exists, since the exporter's HTTP client starts one of its own.
pub fn start() -> anyhow::Result<Telemetry> {
    let wanted =
        EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("error,mendgate_fleet=info"));
    let logs =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).with_ansi(false);
    let subscriber = tracing_subscriber::registry().with(logs.with_filter(wanted));
    #[cfg(feature = "otlp")]
    {
        use opentelemetry::trace::TracerProvider;

        let provider = otlp_provider()?;
        let ours = tracing_subscriber::filter::filter_fn(|about| about.target().starts_with("mendgate"));
        let spans =
            provider.as_ref().map(|all| tracing_opentelemetry::layer().with_tracer(all.tracer("mendgate")));
        subscriber.with(spans.with_filter(ours)).try_init()?;
        Ok(Telemetry(provider))
    }
    #[cfg(not(feature = "otlp"))]
    {
        subscriber.try_init()?;
        Ok(Telemetry())
    }
}

/// `None` unless a variable names a collector. The exporter reads that variable and its other settings itself.
#[cfg(feature = "otlp")]
fn otlp_provider() -> anyhow::Result<Option<opentelemetry_sdk::trace::SdkTracerProvider>> {
    use anyhow::Context;
    use opentelemetry_sdk::Resource;

    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if !is_set("OTEL_EXPORTER_OTLP_ENDPOINT") && !is_set("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
        return Ok(None);
    }
    let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build();
    let exporter = exporter.context("cannot send spans; check the OTEL_EXPORTER_OTLP variables")?;
    let mut resource = Resource::builder();
    if !is_set("OTEL_SERVICE_NAME") {
        resource = resource.with_service_name("mendgate-fleet");
    }
    let provider = opentelemetry_sdk::trace::SdkTracerProvider::builder().with_resource(resource.build());
    Ok(Some(provider.with_batch_exporter(exporter).build()))
}

#[cfg(feature = "otlp")]
impl Drop for Telemetry {
    fn drop(&mut self) {
        drop(self.0.take().map(|provider| provider.shutdown()));
    }
}
