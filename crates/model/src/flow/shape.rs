//! The fields that a form asks a caller for, or a step a model.

use serde_json::{Map, Value, json};

use super::read::check_name;
use crate::input::{self, Field};

#[derive(Debug, Clone, Default)]
pub struct Fields(Vec<(String, Shape)>);

#[derive(Debug, Clone, Default)]
struct Shape {
    kind: ShapeKind,
    description: Option<String>,
    options: Vec<String>,
    fields: Option<Fields>,
    is_optional: bool,
}

words! {
    #[derive(Default)]
    ShapeKind {
        #[default] Text = "text",
        Number = "number",
        Boolean = "boolean",
        Choice = "choice",
        List = "list",
        Object = "object",
    }
}

impl Fields {
    pub(super) fn read(field: &Field) -> Self {
        let fields = field.members(|name, shape| {
            check_name(name, shape);
            (name.to_owned(), Shape::read(shape))
        });
        if !(1..=100).contains(&fields.len()) {
            field.refuse("must have 1 to 100 fields");
        }
        Self(fields)
    }

    /// One field, which is one of `options`.
    pub fn choice(name: &str, options: Vec<String>) -> Self {
        let shape = Shape { kind: ShapeKind::Choice, options, ..Shape::default() };
        Self(vec![(name.to_owned(), shape)])
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| &**name)
    }

    /// In the part of JSON Schema that strict structured output takes, where every field is required.
    pub fn schema(&self) -> Value {
        let properties: Map<_, _> =
            self.0.iter().map(|(name, shape)| (name.clone(), shape.schema())).collect();
        let required: Vec<_> = self.names().collect();
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
    }

    /// The fields that `text` gives. The error follows a name for the text.
    pub fn take(&self, text: &str) -> Result<Value, String> {
        input::read_text(text, |field| self.check(field))
    }

    fn check(&self, field: &Field) -> Value {
        field.object();
        self.0.iter().map(|(name, shape)| (name, shape.check(&field.get(name)))).collect()
    }
}

impl Shape {
    fn read(field: &Field) -> Self {
        let options = |list: &Field| list.list(1..=200, |it| it.text(1..=500));
        let shape = match field.value() {
            Some(Value::Array(_)) => {
                Self { kind: ShapeKind::Choice, options: options(field), ..Self::default() }
            }
            Some(Value::Object(_)) => {
                let mut object = field.object();
                let shape = Self {
                    kind: object.nullable("type", |it| it.word()).unwrap_or_default(),
                    description: object.nullable("description", |it| it.text(0..=2000)),
                    options: object.nullable("options", options).unwrap_or_default(),
                    fields: object.nullable("fields", Fields::read),
                    is_optional: object.nullable("optional", |it| it.boolean()) == Some(true),
                };
                object.deny_unknown();
                shape
            }
            _ => Self { kind: field.word(), ..Self::default() },
        };
        match (shape.kind, shape.options.is_empty(), &shape.fields) {
            (ShapeKind::Choice, true, _) => field.refuse("is a choice, and needs `options`"),
            (ShapeKind::Object, _, None) => field.refuse("is an object, and needs `fields`"),
            (ShapeKind::Choice, _, None) | (ShapeKind::List | ShapeKind::Object, true, _) => {}
            (_, true, None) => {}
            (kind, ..) => field.refuse(format!("has more than the type `{kind}` takes")),
        }
        shape
    }

    fn schema(&self) -> Value {
        let inner = || self.fields.as_ref().map_or(json!({ "type": "string" }), Fields::schema);
        let mut schema = match self.kind {
            ShapeKind::Text | ShapeKind::Object => inner(),
            ShapeKind::Number | ShapeKind::Boolean => json!({ "type": self.kind }),
            ShapeKind::Choice => json!({ "type": "string", "enum": self.options }),
            ShapeKind::List => json!({ "type": "array", "items": inner() }),
        };
        if self.is_optional {
            schema = json!({ "anyOf": [schema, { "type": "null" }] });
        }
        self.description.iter().for_each(|text| schema["description"] = json!(text));
        schema
    }

    fn check(&self, field: &Field) -> Value {
        let inner = |field: &Field| match &self.fields {
            Some(fields) => fields.check(field),
            None => field.text(0..=usize::MAX).into(),
        };
        match self.kind {
            _ if self.is_optional && field.value().is_none_or(Value::is_null) => Value::Null,
            ShapeKind::Text | ShapeKind::Object => inner(field),
            ShapeKind::List => field.list(0..=100_000, inner).into(),
            ShapeKind::Boolean => field.boolean().into(),
            ShapeKind::Number => {
                field.number(i64::MIN..=i64::MAX);
                field.value().cloned().into()
            }
            ShapeKind::Choice => {
                let (text, is_sound) = field.sound(|it| it.text(0..=usize::MAX));
                if is_sound && !self.options.contains(&text) {
                    field.refuse(format!("must be one of: {}", self.options.join(", ")));
                }
                text.into()
            }
        }
    }
}
