//! Long texts, and the embeddings of short ones.

use fleetbook_model::{
    search::Vector,
    text::{Text, TextId},
};

use crate::{StoreError, Tx, driver::Value::Bytes, transaction::Row};

impl Tx<'_> {
    pub fn text_put(&mut self, text: &Text) {
        self.write(
            "INSERT INTO texts (id, body) VALUES (?1, ?2) ON CONFLICT (id) DO NOTHING",
            vec![Bytes(text.id.0.into()), Bytes(text.body.clone().into())],
        );
    }

    pub fn text(&mut self, id: TextId) -> Result<String, StoreError> {
        let mut found = self.query(
            "SELECT body FROM texts WHERE id = ?1",
            vec![Bytes(id.0.into())],
            Row::bytes,
        )?;
        let body =
            found.pop().ok_or_else(|| StoreError::damaged(format!("the text {id} is missing")))?;
        String::from_utf8(body).map_err(StoreError::damaged)
    }

    pub fn embedding_put(&mut self, digest: TextId, vector: &Vector) {
        self.write(
            "INSERT INTO embeddings (digest, vector) VALUES (?1, ?2) ON CONFLICT (digest) DO NOTHING",
            vec![Bytes(digest.0.into()), Bytes(vector.to_bytes())],
        );
    }

    pub fn embedding(&mut self, digest: TextId) -> Result<Option<Vector>, StoreError> {
        let sql = "SELECT vector FROM embeddings WHERE digest = ?1";
        let found = self.query(sql, vec![Bytes(digest.0.into())], Row::bytes)?;
        Ok(found.first().map(|bytes| Vector::from_bytes(bytes)))
    }

    pub fn embeddings_retain(
        &mut self,
        is_used: impl Fn(TextId) -> bool,
    ) -> Result<(), StoreError> {
        for digest in self.query("SELECT digest FROM embeddings", Vec::new(), Row::bytes)? {
            if !digest.as_slice().try_into().is_ok_and(|digest| is_used(TextId(digest))) {
                self.write("DELETE FROM embeddings WHERE digest = ?1", vec![Bytes(digest)]);
            }
        }
        Ok(())
    }
}
