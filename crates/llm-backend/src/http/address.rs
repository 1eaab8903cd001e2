//! Where a server is, and the key that may go there.

use std::net::IpAddr;

use reqwest::Url;
use reqwest::header::HeaderValue;

use super::HttpError;
use super::dialect::{DIALECTS, Dialect, Server};
use crate::secrets::Secrets;

/// How the host of an Azure OpenAI resource ends.
const AZURE: &str = ".openai.azure.com";

/// A checked base URL, which holds no secret and so may be shown and stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BaseUrl(Url);

impl std::str::FromStr for BaseUrl {
    type Err = HttpError;

    /// Takes the URL with or without `/chat/completions`. One with no path gets `/v1`.
    fn from_str(text: &str) -> Result<Self, HttpError> {
        let invalid = |problem: &str| HttpError::Setting(format!("the base URL {problem}"));
        let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| invalid("must be whole, such as http://localhost:8080/v1"))?;
        let is_azure = url.host_str().is_some_and(|host| host.ends_with(AZURE));
        if url.query_pairs().any(|(name, _)| name == "api-version")
            || (is_azure && url.path().contains("/deployments/"))
        {
            return Err(invalid(
                "is Azure's dated form; give https://NAME.openai.azure.com/openai/v1, and the deployment as --model",
            ));
        }
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err(invalid(
                "is saved with the results, so it cannot hold a password or a query; give a key with --api-key-env",
            ));
        }
        let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
        let usual = if is_azure { "/openai/v1" } else { "/v1" };
        url.set_path(if path.is_empty() { usual } else { &path });
        url.set_fragment(None);
        Ok(Self(url))
    }
}

impl std::fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl BaseUrl {
    /// The environment variable that holds the key, if this is OpenRouter or OpenAI.
    pub fn own_key_variable(&self) -> Option<&'static str> {
        Some(self.service()?.service?.1)
    }

    /// The kind of server, if the host tells it.
    pub(super) fn dialect(&self) -> Option<&'static Dialect> {
        let is_azure = self.0.host_str().is_some_and(|host| host.ends_with(AZURE));
        self.service().or(is_azure.then(|| Dialect::find(|dialect| dialect.server == Server::Openai)))
    }

    fn service(&self) -> Option<&'static Dialect> {
        let here = |(host, _)| self.0.scheme() == "https" && self.0.port().is_none() && self.0.host_str() == Some(host);
        DIALECTS.iter().find(|dialect| dialect.service.is_some_and(here))
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(super) fn is_loopback(&self) -> bool {
        let host = self.0.host_str().unwrap_or_default();
        host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }

    pub(super) fn route(&self, route: &str) -> Url {
        let mut url = self.0.clone();
        url.set_path(&format!("{}/{route}", self.0.path()));
        url
    }

    /// A route that is beside `/v1`, not under it.
    pub(super) fn route_beside(&self, route: &str) -> Url {
        let mut url = self.0.clone();
        url.set_path(&format!("{}/{route}", self.0.path().trim_end_matches("/v1")));
        url
    }

    /// The variable whose key goes here: the one `named`, or else the service's own.
    pub(super) fn key_variable<'a>(&self, named: Option<&'a str>) -> Result<Option<&'a str>, HttpError> {
        let own = self.own_key_variable();
        let Some(named) = named else { return Ok(own) };
        let services = DIALECTS.iter().filter_map(|dialect| dialect.service);
        let mut others = services.filter(|&(_, variable)| Some(variable) != own);
        match others.find(|(_, variable)| variable.eq_ignore_ascii_case(named)) {
            Some((host, variable)) => Err(HttpError::Setting(format!(
                "{variable} goes only to https://{host}; put the key for {self} in a variable of its own"
            ))),
            None => Ok(Some(named)),
        }
    }
}

/// The header that carries the key in `variable`, which is added to `secrets`.
pub(super) fn authorization(variable: &str, secrets: &mut Secrets) -> Result<HeaderValue, HttpError> {
    // A name that is not a usual one may be the key itself, given by mistake.
    let usual = variable.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let shown = if usual && variable.contains('_') { variable } else { "that --api-key-env names" };
    let invalid = |problem| HttpError::Setting(format!("the environment variable {shown} {problem}"));
    let secret = std::env::var(variable).unwrap_or_default().trim().to_owned();
    if secret.is_empty() {
        return Err(invalid("must hold the server's key, but is not set"));
    }
    let header = HeaderValue::from_str(&format!("Bearer {secret}"));
    let mut header = header.map_err(|_| invalid("has characters that no key has"))?;
    header.set_sensitive(true);
    secrets.add(&secret);
    Ok(header)
}

#[cfg(test)]
mod tests {
    use super::BaseUrl;

    fn url(text: &str) -> BaseUrl {
        text.parse().unwrap()
    }

    #[test]
    fn the_ways_to_type_a_base_url_agree() {
        for text in ["http://LOCALHOST:8080", "http://localhost:8080/v1/", " http://localhost:8080/v1/chat/completions"]
        {
            assert_eq!(url(text).route("models").as_str(), "http://localhost:8080/v1/models");
        }
    }

    #[test]
    fn azure_is_asked_as_openai_is_but_never_gets_its_key() {
        for text in ["https://mine.openai.azure.com/openai/v1/", "https://mine.openai.azure.com"] {
            assert_eq!(url(text).route("models").as_str(), "https://mine.openai.azure.com/openai/v1/models");
            assert_eq!((url(text).dialect().unwrap().name, url(text).key_variable(None).unwrap()), ("openai", None));
        }
        let dated = "https://mine.openai.azure.com/openai/deployments/gpt/chat/completions?api-version=2024-10-21";
        let message = dated.parse::<BaseUrl>().unwrap_err().to_string();
        assert!(message.contains("/openai/v1") && !message.contains("key"), "{message}");
    }

    #[test]
    fn a_url_with_a_secret_is_refused_without_repeating_it() {
        for text in ["https://me:hunter2@a.example/v1", "https://a.example/v1?key=hunter2", "hunter2:8080"] {
            assert!(!text.parse::<BaseUrl>().unwrap_err().to_string().contains("hunter2"));
        }
    }

    #[test]
    fn a_service_key_goes_only_to_its_service() {
        assert_eq!(url("https://openrouter.ai/api/v1").key_variable(None).unwrap(), Some("OPENROUTER_API_KEY"));
        assert_eq!(url("https://api.openai.com").key_variable(None).unwrap(), Some("OPENAI_API_KEY"));
        for text in [
            "http://api.openai.com/v1",
            "https://api.openai.com:8443/v1",
            "https://api.openai.com.example/v1",
            "https://a.example/api.openai.com",
            "http://localhost:8000",
        ] {
            assert_eq!(url(text).key_variable(None).unwrap(), None, "{text}");
            assert!(url(text).key_variable(Some("OPENAI_API_KEY")).is_err(), "{text}");
        }
        assert!(url("https://openrouter.ai/api/v1").key_variable(Some("OPENAI_API_KEY")).is_err());
    }
}
