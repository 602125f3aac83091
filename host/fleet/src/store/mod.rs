//! The runs, in a folder or a bucket. Format 1:
//!
//! ```text
//! TENANT/ID/events/000001.json     a batch of events; each is made once and never changed
//! TENANT/ID/blobs/DIGEST
//! TENANT/ID/reports/CLAIM/NAME     the result and the pages, as one worker left them
//! ```

mod run_log;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use futures::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt};
pub use run_log::{Claim, RunLog};

use crate::job::Job;
use crate::standing::ReportsPlace;

pub const RESULT: &str = "result.json";
/// What first failed, in a line.
pub const FAILURE: &str = "failure.txt";
/// How many requests one caller has under way.
pub const AT_ONCE: usize = 16;

#[derive(Clone)]
pub struct Bucket {
    objects: Arc<dyn ObjectStore>,
    url: String,
}

impl Bucket {
    /// S3's endpoint and credentials come from the `AWS_` variables.
    pub fn open(url: &str) -> Result<Self> {
        let open = || match url.split_once("://") {
            Some(("s3", rest)) => {
                let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
                let s3 = AmazonS3Builder::from_env().with_bucket_name(bucket).build()?;
                Ok(Self {
                    objects: Arc::new(PrefixStore::new(s3, Path::parse(prefix)?)),
                    url: url.to_owned(),
                })
            }
            Some(("file", folder)) => Self::in_folder(folder),
            Some(_) => bail!("give a folder, or s3://BUCKET/PREFIX"),
            None => Self::in_folder(url),
        };
        if url.starts_with("s3://") && url.contains(['@', '?']) {
            bail!(
                "the store's URL has a user or a query, and Temporal would hold that; use the AWS_ variables"
            );
        }
        open().with_context(|| format!("cannot use the store {url}"))
    }

    fn in_folder(folder: &str) -> Result<Self> {
        let folder = std::fs::canonicalize(folder).context("the folder has to exist")?;
        let objects = Arc::new(LocalFileSystem::new_with_prefix(&folder)?.with_fsync(true));
        Ok(Self { objects, url: folder.display().to_string() })
    }

    /// Fails unless it can be written, and refuses to make one object twice. Without that, two workers could both
    /// think that a run is theirs.
    pub async fn check(&self) -> Result<()> {
        let probe = Path::from("create-only");
        self.create(&probe, Vec::new())
            .await
            .with_context(|| format!("cannot write to the store {}", self.url))?;
        if self.create(&probe, Vec::new()).await? {
            bail!(
                "the store {} ignores `If-None-Match`, which the fleet needs; use one that honours it",
                self.url
            );
        }
        Ok(())
    }

    /// Gives `false` if it was there already.
    async fn create(&self, path: &Path, bytes: Vec<u8>) -> Result<bool> {
        match self.objects.put_opts(path, bytes.into(), object_store::PutMode::Create.into()).await {
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            put => Ok(put.map(|_| true)?),
        }
    }

    async fn get(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        match self.objects.get(path).await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            found => Ok(Some(found?.bytes().await?.into())),
        }
    }

    async fn put_all(&self, objects: Vec<(Path, Vec<u8>)>) -> Result<()> {
        let put = |(path, bytes): (Path, Vec<u8>)| async move {
            self.objects.put(&path, bytes.into()).await.map(drop)
        };
        Ok(stream::iter(objects).map(put).buffer_unordered(AT_ONCE).try_collect().await?)
    }

    /// Each claim has a folder of its own, so a worker that was thought dead cannot write over a later one's pages.
    pub async fn put_reports(
        &self,
        job: &Job,
        claim: Claim,
        files: BTreeMap<String, Vec<u8>>,
    ) -> Result<ReportsPlace> {
        let folder = format!("{}/reports/{claim}", folder_of(job));
        self.put_all(
            files.into_iter().map(|(name, bytes)| (format!("{folder}/{name}").into(), bytes)).collect(),
        )
        .await?;
        Ok(ReportsPlace { store: self.url.clone(), folder })
    }

    pub async fn report(&self, place: &ReportsPlace, name: &str) -> Result<Option<Vec<u8>>> {
        let path = Path::parse(format!("{}/{name}", place.folder))?;
        self.get(&path).await.with_context(|| format!("cannot read {path} in the store {}", self.url))
    }

    /// The names of the files at `place`. None has a `..` in it, which the paths of objects cannot hold.
    pub async fn report_names(&self, place: &ReportsPlace) -> Result<Vec<String>> {
        let folder = Path::parse(&place.folder)?;
        let listed: Vec<_> = self.objects.list(Some(&folder)).try_collect().await?;
        let name = |path: &Path| Some(Path::from_iter(path.prefix_match(&folder)?).to_string());
        Ok(listed.iter().filter_map(|object| name(&object.location)).collect())
    }
}

fn folder_of(job: &Job) -> String {
    format!("{}/{}", job.tenant, job.id())
}
