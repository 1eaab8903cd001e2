//! Speaks Ollama's own API in place of its `/v1`, which cannot turn off top-k, penalties or the cutting of long prompts,
//! and which leaves it to the template whether a reply's opening is continued.

use serde_json::{Map, Value, json};

use super::HttpError;
use super::fault::Fault;
use super::transport::{Sent, Transport};

/// The first version that is taken to have every field used here.
const LEAST_VERSION: (u32, u32) = (0, 13);
/// Any other field is one of the `options`.
const OUTER_FIELDS: &[&str] = &["format", "keep_alive", "logprobs", "model", "think", "top_logprobs"];

pub(super) async fn is_offered(transport: &Transport) -> Result<bool, HttpError> {
    let response = transport.get_beside("api/version").await?;
    let mut numbers = response["version"].as_str().unwrap_or_default().split('.').map(|number| number.parse().ok());
    Ok(numbers.next().flatten().zip(numbers.next().flatten()).is_some_and(|version| version >= LEAST_VERSION))
}

/// Takes a request and gives a response in OpenAI's form. `attempt` varies the one token that a list comes with.
pub(super) async fn complete(transport: &Transport, body: Map<String, Value>, attempt: u16) -> Sent {
    let (mut request, mut messages) = (json!({"stream": false, "truncate": false, "shift": false}), Vec::new());
    for (field, value) in body {
        match (field.as_str(), value) {
            ("messages", Value::Array(all)) => messages = all,
            ("max_tokens", value) => request["options"]["num_predict"] = value,
            ("reasoning_effort", value) => request["think"] = if value == "none" { false.into() } else { value },
            ("options", Value::Object(options)) => {
                options.into_iter().for_each(|(key, to)| request["options"][key] = to)
            }
            (outer, value) if OUTER_FIELDS.contains(&outer) => request[outer] = value,
            (option, value) => request["options"][option] = value,
        }
    }
    let wants_logprobs = request["logprobs"] == true;
    if wants_logprobs {
        // No list comes if the drawn token ends the turn, so that is made rare. The list is from before sampling.
        for (option, value) in [("temperature", 1000), ("top_k", 100), ("seed", attempt)] {
            request["options"][option] = value.into();
        }
    }
    let opening = messages.pop_if(|last| last["role"] == "assistant");
    let mut chat = request.clone();
    chat["messages"] = messages.into();
    if opening.is_none() && !wants_logprobs {
        return translated(transport.post_beside("api/chat", &chat).await);
    }
    chat["_debug_render_only"] = true.into();
    let rendered = transport.post_beside("api/chat", &chat).await;
    let Ok(response) = &rendered.response else { return rendered };
    let Some(prompt) = response["_debug_info"]["rendered_template"].as_str() else {
        let (detail, fix) = ("it does not show its prompts".into(), "use its /v1 alone, with --server other");
        return Sent { response: Err(Fault::Fatal(HttpError::Rejected { detail, fix })), ..rendered };
    };
    let end_of_thought = if prompt.trim_end().ends_with("<think>") { "\n</think>\n\n" } else { "" };
    let opening = opening.as_ref().and_then(|message| message["content"].as_str()).unwrap_or_default();
    request["prompt"] = format!("{prompt}{end_of_thought}{opening}").into();
    request["raw"] = true.into();
    translated(transport.post_beside("api/generate", &request).await)
}

fn translated(sent: Sent) -> Sent {
    let Ok(native) = &sent.response else { return sent };
    let message = json!({
        "content": native.get("response").unwrap_or(&native["message"]["content"]),
        "reasoning": native.get("thinking").unwrap_or(&native["message"]["thinking"]),
    });
    let finish_reason = if native["done"] == true { native["done_reason"].clone() } else { "abort".into() };
    let choice =
        json!({"message": message, "finish_reason": finish_reason, "logprobs": {"content": native["logprobs"]}});
    Sent {
        usage: json!({"prompt_tokens": native["prompt_eval_count"], "completion_tokens": native["eval_count"]}),
        response: Ok(json!({"model": native["model"], "choices": [choice]})),
        ..sent
    }
}
