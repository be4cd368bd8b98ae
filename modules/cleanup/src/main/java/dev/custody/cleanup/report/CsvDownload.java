package dev.custody.cleanup.report;

import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;
import org.springframework.http.HttpHeaders;

/** An answer that a browser saves as a CSV file. */
public final class CsvDownload {

    private static final Pattern FORMULA = Pattern.compile("^[=+\\-@\\t\\r]");

    private CsvDownload() {}

    public static CSVPrinter start(HttpServletResponse response, String fileName) throws IOException {
        response.setContentType("text/csv;charset=UTF-8");
        response.setHeader(HttpHeaders.CONTENT_DISPOSITION, "attachment; filename=\"" + fileName + "\"");
        CSVPrinter csv = new CSVPrinter(response.getWriter(), CSVFormat.RFC4180);
        // A problem cannot be written once the writer is taken, so a later failure must break the connection off.
        response.flushBuffer();
        return csv;
    }

    /** A spreadsheet runs a cell that starts like a formula. A location starts with its scheme, so it needs no such care. */
    public static String inert(String text) {
        return FORMULA.matcher(text).find() ? "'" + text : text;
    }
}
