package lite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static lite.Errors.require;

import com.google.protobuf.Message;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;

/** The method and headers of a call, and the checks that every call gets. An absent header is null. */
record Call(String method, String routing, String authorization) {
    static final Metadata.Key<String> ROUTING = header("x-goog-request-params");
    private static final Metadata.Key<String> AUTHORIZATION = header("authorization");
    private static final Context.Key<Call> CURRENT = Context.key("call");
    private static final int MAX_REQUEST_BYTES = 4 << 20;

    /** Makes headers visible to the services, which gRPC hands only the requests. */
    static final class Recorder implements ServerInterceptor {
        @Override
        public <Q, R> ServerCall.Listener<Q> interceptCall(
                ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
            String method = call.getMethodDescriptor().getBareMethodName();
            var recorded = new Call(method, headers.get(ROUTING), headers.get(AUTHORIZATION));
            return Contexts.interceptCall(Context.current().withValue(CURRENT, recorded), call, headers, next);
        }
    }

    static Call current() {
        return CURRENT.get();
    }

    static void requireSize(Message request) {
        int size = request.getSerializedSize();
        require(size <= MAX_REQUEST_BYTES, "a request of " + size + " bytes is larger than 4 MiB");
    }

    /** Unary calls name their resource by the field in the method's HTTP rule. */
    void requireRouting(String field, String path) {
        String expected = field + "=" + path;
        require(parameters().stream().anyMatch(parameter -> decode(parameter).equals(expected)), misrouted(expected));
    }

    /** Streams name a partition too, and the path's slashes must be escaped. */
    void requireRouting(String field, String path, long partition) {
        require(
                parameters().contains("partition=" + partition) && !routing.contains("/"),
                misrouted("partition=" + partition + "&" + field + "=" + URLEncoder.encode(path, UTF_8)));
        requireRouting(field, path);
    }

    private List<String> parameters() {
        return routing == null ? List.of() : List.of(routing.split("&"));
    }

    private String misrouted(String expected) {
        return ROUTING.name() + " must hold " + expected + ", but is " + (routing == null ? "missing" : routing);
    }

    private static String decode(String parameter) {
        try {
            return URLDecoder.decode(parameter, UTF_8);
        } catch (IllegalArgumentException error) {
            throw Errors.invalid(ROUTING.name() + " is not URL-encoded: " + parameter);
        }
    }

    private static Metadata.Key<String> header(String name) {
        return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
    }
}
