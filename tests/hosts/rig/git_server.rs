//! Serves one repository over git's HTTP protocol on loopback. The hosts refuse `file://` URLs.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use tiny_http::{Header, Request, Response, Server};

pub struct GitServer(Arc<Server>);

impl GitServer {
    pub fn start(repository: &Path) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let (listener, repository) = (server.clone(), repository.to_owned());
        std::thread::spawn(move || listener.incoming_requests().for_each(|request| serve(request, &repository)));
        Self(server)
    }

    pub fn url(&self) -> String {
        format!("http://{}/rotate.git", self.0.server_addr())
    }
}

impl Drop for GitServer {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

fn serve(mut request: Request, repository: &Path) {
    let mut git = Command::new("git");
    git.args(["upload-pack", "--stateless-rpc"]);
    let (kind, opening) = if request.url().ends_with("/info/refs?service=git-upload-pack") {
        git.arg("--advertise-refs");
        ("advertisement", "001e# service=git-upload-pack\n0000")
    } else if request.url().ends_with("/git-upload-pack") {
        ("result", "")
    } else {
        return drop(request.respond(Response::empty(404)));
    };
    let mut wanted = Vec::new();
    request.as_reader().read_to_end(&mut wanted).unwrap();
    let mut git = git.arg(repository).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(&wanted).unwrap();
    let body = [opening.as_bytes(), &git.wait_with_output().unwrap().stdout].concat();
    let kind = Header::from_bytes("content-type", format!("application/x-git-upload-pack-{kind}")).unwrap();
    let _ = request.respond(Response::from_data(body).with_header(kind));
}
