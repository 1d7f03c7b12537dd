"""What a visitor may ask of Gradio's server, which offers far more than this page needs."""

import re
from pathlib import Path

from fastapi import HTTPException, Request
from gradio.utils import is_static_file
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Room for a file of 100 MB, which travels as base64.
_LARGEST_REQUEST_BYTES = 134_000_000
_TOO_LARGE = f"A request may have {_LARGEST_REQUEST_BYTES // 10**6} MB at most, and a file 100 MB."
_GRADIO_ROUTE = re.compile(r"/gradio_api/([^/=]*)")
# Others relay addresses, write a visitor's text to disk, or belong to Gradio's own tools.
_OPEN_ROUTES = {
    *("run", "api", "call", "queue", "cancel", "reset", "heartbeat", "component_server"),
    *("info", "openapi.json", "app_id", "user", "login_check", "startup-events"),
}


async def close_unused_routes(request: Request) -> None:
    route = _GRADIO_ROUTE.search(request.scope["path"])
    if route is None:
        return
    # Gradio would write a form's files to disk. The page sends its files within JSON.
    if request.headers.get("Content-Type", "").lower().startswith("multipart/"):
        raise HTTPException(415, "This server takes JSON, not forms.")
    if route[1] in _OPEN_ROUTES:
        return
    if route[1] != "file" or not _is_part_of_the_page(request.path_params.get("path_or_url", "")):
        raise HTTPException(403, "This server offers only its page and /answer.")


def _is_part_of_the_page(path: str) -> bool:
    try:
        return Path(path).is_absolute() and is_static_file(path)
    except OSError:
        return False


async def log_out(request: Request) -> Response:
    """Gradio's own signs out everyone with the same user name, and a class shares one."""
    response = RedirectResponse("./", status_code=302)
    for kind in ("access-token", "access-token-unsecure"):
        cookie = f"{kind}-{request.app.cookie_id}"
        request.app.tokens.pop(request.cookies.get(cookie), None)
        response.delete_cookie(cookie)
    return response


def limit_requests(app: ASGIApp) -> ASGIApp:
    """Middleware that refuses a large request unread, and says what the limit is."""
    limited = RequestBodyLimitMiddleware(app, _LARGEST_REQUEST_BYTES)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        refused = False

        async def reword(message: Message) -> None:
            nonlocal refused
            if message.get("status") == 413:
                refused = True
                await JSONResponse({"detail": _TOO_LARGE}, 413)(scope, receive, send)
            elif not refused:
                await send(message)

        await limited(scope, receive, reword)

    return serve
